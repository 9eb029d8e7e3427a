#include <tracewire/sdk/report/report.h>

#include "layout.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/text.h>

#include <errno.h>

#define DEFAULT_TOP 10
#define INTERRUPTED "the trace was interrupted, so it lacks what came after"
#define TIMED_OUT   "the command was ended at its time limit"
#define UNTRACED    "some programs were not traced"
#define EXCERPT     "the inputs are only some pieces of a rotated trace"

int tw_report_create_streaming(struct tw_host *host, size_t size, void **instance)
{
    const char *format = tw_host_option_string(host, "format");
    int64_t top = tw_host_option_int(host, "top");

    if (top < 0)
        return tw_host_fail_option(host, "top", "must not be negative");

    struct tw_report *report = calloc(1, size);
    if (!report)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    report->host = host;
    report->json = format && strcmp(format, "json") == 0;
    report->markdown = format && strcmp(format, "markdown") == 0;
    if (!tw_host_option(host, "top") && !report->json)
        top = DEFAULT_TOP;
    report->top = top > 0 && top < UINT32_MAX ? top : UINT32_MAX;
    if (tw_exec_tree_init(&report->tree, 0) < 0) {
        tw_report_destroy(report);
        return tw_host_fail(host, -ENOMEM, "out of memory");
    }
    *instance = report;
    return 0;
}

int tw_report_create(struct tw_host *host, size_t size, unsigned keep, void **instance)
{
    int error = tw_report_create_streaming(host, size, instance);

    if (error < 0)
        return error;

    struct tw_report *report = *instance;
    report->tree.keep = keep;
    if (tw_sink_skip_field(host, TW_FIELD_CRED) < 0 ||
        tw_sink_skip_field(host, TW_FIELD_CGROUP) < 0 ||
        (!(keep & TW_EXEC_KEEP_CWD) && tw_sink_skip_field(host, TW_FIELD_CWD) < 0) ||
        (!(keep & TW_EXEC_KEEP_ENV) && tw_sink_skip_field(host, TW_FIELD_ENV) < 0) ||
        (!(keep & TW_EXEC_KEEP_FDS) && tw_sink_skip_field(host, TW_FIELD_FDS) < 0)) {
        tw_report_destroy(report);
        return tw_host_fail(host, -ENOMEM, "out of memory");
    }
    return 0;
}

void tw_report_destroy(void *instance)
{
    struct tw_report *report = instance;

    tw_exec_tree_finish(&report->tree);
    tw_buffer_finish(&report->out);
    tw_buffer_finish(&report->caveats);
    free(report);
}

int tw_report_out_of_memory(struct tw_report *report)
{
    /* Finish still follows, and must not answer from a part of the trace. */
    report->out.failed = true;
    return tw_host_fail(report->host, -ENOMEM, "out of memory");
}

static unsigned holes_of_kind(const char *kind)
{
    if (strcmp(kind, TW_EVENT_FILE) == 0)
        return TW_HOLE_FILES;
    if (strcmp(kind, TW_EVENT_NETWORK) == 0)
        return TW_HOLE_NETWORK;
    return tw_word_is_in(kind, TW_EVENT_STDERR " " TW_EVENT_STDOUT) ? TW_HOLE_OUTPUT : TW_HOLE_ANY;
}

/* What a loss, or a warning that something is hidden, leaves the trace without. */
static unsigned holes_of(const struct tw_message *message)
{
    bool is_loss = tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS);
    const char *kind;

    if (!is_loss && !(tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_WARNING) &&
                      tw_message_get(message, TW_FIELD_HIDDEN_BY)))
        return 0;
    if (tw_value_bytes(tw_message_get(message, TW_FIELD_LOST_KIND), &kind, NULL) == TW_OK)
        return holes_of_kind(kind);
    return is_loss ? TW_HOLE_ANY : TW_HOLE_FILES | TW_HOLE_NETWORK | TW_HOLE_OUTPUT;
}

static bool lists(const struct tw_message *message, const char *key, const char *word)
{
    const char *text;

    for (const struct tw_value *item = tw_value_first(tw_message_get(message, key)); item;
         item = tw_value_next(item)) {
        if (tw_value_bytes(item, &text, NULL) == TW_OK && strcmp(text, word) == 0)
            return true;
    }
    return false;
}

/* What the user selects in this run is the question, and no hole. Warnings hold the other marks. */
static void note_filters(struct tw_report *report, const struct tw_message *end)
{
    static const char *const kinds[] = {TW_EVENT_WARNING, TW_EVENT_EXEC, TW_EVENT_FILE,
                                        TW_EVENT_NETWORK};

    for (size_t i = 0; i < TW_COUNT_OF(kinds); i++) {
        if (!lists(end, TW_FIELD_FILTERED, kinds[i]) ||
            lists(end, TW_FIELD_FILTERED_HERE, kinds[i]))
            continue;
        report->holes |= holes_of_kind(kinds[i]);
        tw_buffer_printf(&report->caveats, "%s events were filtered out%c", kinds[i], '\0');
    }
}

static bool is_set(const struct tw_message *message, const char *key)
{
    int flag = 0;

    tw_value_bool(tw_message_get(message, key), &flag);
    return flag;
}

static void note_marks(struct tw_report *report, const struct tw_message *message)
{
    report->holes |= holes_of(message);
    if (tw_message_class(message) != TW_CLASS_STREAM)
        return;
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_START))
        report->trail_gaps +=
            report->trail_starts++ > 0 && tw_message_get(message, TW_FIELD_GAP_NS);
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END))
        note_filters(report, message);
    report->timed_out |= is_set(message, TW_FIELD_TIMED_OUT);
}

int tw_report_write(void *instance, const struct tw_message *message)
{
    struct tw_report *report = instance;

    note_marks(report, message);
    return tw_exec_tree_add(&report->tree, message) < 0 ? tw_report_out_of_memory(report) : 0;
}

int tw_report_write_gaps(void *instance, const struct tw_message *message)
{
    bool grows_the_tree = tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) ||
                          tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD);

    return grows_the_tree ? 0 : tw_report_write(instance, message);
}

void tw_report_caveat(struct tw_report *report, uint64_t count, const char *noun, const char *rest)
{
    if (count == 0)
        return;
    tw_report_add_count(&report->caveats, count, noun);
    tw_buffer_printf(&report->caveats, " %s", rest);
    tw_buffer_add_char(&report->caveats, '\0');
}

void tw_report_caveat_about(struct tw_report *report, const char *before, const char *traced,
                            const char *after)
{
    tw_buffer_add_string(&report->caveats, before);
    tw_text_quote(&report->caveats, traced, strlen(traced));
    tw_buffer_add(&report->caveats, after, strlen(after) + 1);
}

void tw_report_unread_response_files(struct tw_report *report, uint32_t execs)
{
    tw_report_caveat(report, execs, "exec",
                     "with an @file that was not captured (trace with --response-files)");
}

void tw_report_begin(struct tw_report *report, const char *name)
{
    const struct tw_exec_gaps *gaps = &report->tree.gaps;
    const char *selection = tw_sink_selection(report->host);

    report->color =
        !report->json && !report->markdown && tw_host_query(report->host, TW_QUERY_COLOR) > 0;
    tw_exec_tree_close(&report->tree);
    if (gaps->interrupted || gaps->excerpt || gaps->lost || gaps->fatal || gaps->complaints ||
        report->timed_out || report->trail_gaps)
        report->holes = TW_HOLE_ANY;
    if (gaps->partial || gaps->absent)
        report->holes |= TW_HOLE_DETAILS;
    if (report->timed_out)
        tw_buffer_add(&report->caveats, TIMED_OUT, sizeof(TIMED_OUT));
    else if (gaps->interrupted)
        tw_buffer_add(&report->caveats, INTERRUPTED, sizeof(INTERRUPTED));
    tw_report_caveat(report, report->trail_gaps, "period",
                     "between two runs, in which nothing was recorded");
    if (gaps->excerpt)
        tw_buffer_add(&report->caveats, EXCERPT, sizeof(EXCERPT));
    tw_report_caveat(report, gaps->lost, "record", "lost");
    tw_report_caveat(report, gaps->uncounted_losses, "gap", "in the trace, of unknown size");
    tw_report_caveat(report, gaps->fatal, "source", "failed before its end");
    tw_report_caveat(report, gaps->complaints, "warning",
                     "about the input, which may be cut short");
    tw_report_caveat(report, gaps->partial, "exec", "with partial or unreadable values");
    tw_report_caveat(report, gaps->absent, "exec", "without a field that this answer uses");
    if (report->holes & TW_HOLE_EXECS && report->caveats.length == 0)
        tw_buffer_add(&report->caveats, UNTRACED, sizeof(UNTRACED));
    if (selection)
        tw_buffer_printf(&report->caveats, "it covers only the events selected by %s%c", selection,
                         '\0');
    else
        tw_report_caveat(report, gaps->orphans, "exec", "whose parent is not in the trace");
    if (report->json) {
        tw_json_write_open(&report->out, NULL, '{');
        tw_json_write_string(&report->out, "report", name);
        tw_json_write_int(&report->out, "schema", 1);
        if (selection)
            tw_json_write_string(&report->out, "selection", selection);
    }
}

enum tw_verdict tw_report_verdict(struct tw_report *report, bool found, bool is_unsure)
{
    uint32_t unfinished = report->tree.gaps.unfinished;

    if (!found && !is_unsure)
        tw_report_caveat(report, unfinished, "process", "still running when the trace ended");
    is_unsure |= unfinished > 0;
    if (report->json)
        tw_json_write_string(&report->out, "verdict",
                             found       ? "fail"
                             : is_unsure ? "unknown"
                                         : "pass");
    else if (found)
        tw_report_say(report, TW_STYLE_REMOVED, "Failed: ");
    else if (is_unsure)
        tw_report_say(report, TW_STYLE_WARNING, "Unknown: ");
    else
        tw_report_say(report, TW_STYLE_ADDED, "Passed: ");
    return found ? TW_VERDICT_FAIL : is_unsure ? TW_VERDICT_UNKNOWN : TW_VERDICT_PASS;
}

static void lay_out(struct tw_report *report)
{
    struct tw_buffer text = report->out;
    const char *marked = tw_buffer_string(&text);

    report->out = (struct tw_buffer){.failed = text.failed};
    if (report->markdown)
        tw_layout_markdown(&report->out, marked);
    else
        tw_layout_terminal(&report->out, marked, report->color);
    report->has_layout = false;
    tw_buffer_finish(&text);
}

int tw_report_complete(struct tw_report *report, int error)
{
    const struct tw_buffer *caveats = &report->caveats;
    struct tw_buffer *out = &report->out;

    if (error < 0 || caveats->failed || report->tree.store.out_of_memory)
        return tw_host_fail(report->host, -ENOMEM, "out of memory");
    if (report->json) {
        tw_json_write_bool(out, "complete", caveats->length == 0);
        tw_json_write_open(out, "caveats", '[');
    } else if (caveats->length > 0) {
        tw_report_say(report, TW_STYLE_WARNING, "\nThis answer may be incomplete:\n");
    }
    for (size_t at = 0; at < caveats->length; at += strlen(caveats->data + at) + 1) {
        if (report->json)
            tw_json_write_string(out, NULL, caveats->data + at);
        else
            tw_buffer_printf(out, "  %s\n", caveats->data + at);
    }
    if (report->json)
        tw_buffer_add_string(out, "]}\n");
    else if (!out->failed && (report->markdown || report->has_layout))
        lay_out(report);
    return out->failed ? tw_host_fail(report->host, -ENOMEM, "out of memory") : 0;
}

int tw_report_end(struct tw_report *report, int error)
{
    error = tw_report_complete(report, error);

    if (error == 0)
        tw_output_write(tw_sink_output(report->host), report->out.data, report->out.length);
    return error;
}
