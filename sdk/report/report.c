#include <tracewire/sdk/report/report.h>

#include <tracewire/sdk/text/text.h>

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

#define DEFAULT_TOP 10
#define INTERRUPTED "the trace was interrupted, so it lacks what came after"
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

int tw_report_write(void *instance, const struct tw_message *message)
{
    struct tw_report *report = instance;

    return tw_exec_tree_add(&report->tree, message) < 0 ? tw_report_out_of_memory(report) : 0;
}

int tw_report_write_gaps(void *instance, const struct tw_message *message)
{
    bool grows_the_tree = tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) ||
                          tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD);

    return grows_the_tree ? 0 : tw_report_write(instance, message);
}

static void add_count(struct tw_buffer *out, uint64_t count, const char *noun)
{
    bool hisses = strchr("sh", noun[strlen(noun) - 1]) != NULL;

    tw_buffer_printf(out, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : hisses ? "es" : "s");
}

void tw_report_caveat(struct tw_report *report, uint64_t count, const char *noun, const char *rest)
{
    if (count == 0)
        return;
    add_count(&report->caveats, count, noun);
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

    report->color = !report->json && tw_host_query(report->host, TW_QUERY_COLOR) > 0;
    tw_exec_tree_close(&report->tree);
    if (gaps->interrupted)
        tw_buffer_add(&report->caveats, INTERRUPTED, sizeof(INTERRUPTED));
    if (gaps->excerpt)
        tw_buffer_add(&report->caveats, EXCERPT, sizeof(EXCERPT));
    tw_report_caveat(report, gaps->lost, "record", "lost");
    tw_report_caveat(report, gaps->uncounted_losses, "gap", "in the trace, of unknown size");
    tw_report_caveat(report, gaps->fatal, "source", "failed before its end");
    tw_report_caveat(report, gaps->complaints, "warning",
                     "about the input, which may be cut short");
    tw_report_caveat(report, gaps->partial, "exec", "with partial or unreadable values");
    tw_report_caveat(report, gaps->absent, "exec", "without a field that this answer uses");
    tw_report_caveat(report, gaps->redacted, "exec", "with redacted values");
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
    return out->failed ? tw_host_fail(report->host, -ENOMEM, "out of memory") : 0;
}

int tw_report_end(struct tw_report *report, int error)
{
    error = tw_report_complete(report, error);

    if (error == 0)
        tw_output_write(tw_sink_output(report->host), report->out.data, report->out.length);
    return error;
}

void tw_report_style(struct tw_report *report, const char *style)
{
    if (report->color)
        tw_buffer_printf(&report->out, "\033[%sm", style);
}

void tw_report_say(struct tw_report *report, const char *style, const char *format, ...)
{
    va_list arguments;

    if (*style)
        tw_report_style(report, style);
    va_start(arguments, format);
    tw_buffer_vprintf(&report->out, format, arguments);
    va_end(arguments);
    if (*style)
        tw_report_style(report, TW_STYLE_PLAIN);
}

void tw_report_count(struct tw_report *report, uint64_t count, const char *noun)
{
    add_count(&report->out, count, noun);
}

void tw_report_more(struct tw_report *report, int indent, uint32_t count)
{
    if (count > report->top)
        tw_report_say(report, TW_STYLE_FAINT, "%*s... and %" PRIu32 " more\n", indent, "",
                      count - report->top);
}

uint32_t tw_report_skip_middle(struct tw_report *report, uint32_t step, uint32_t length)
{
    if (step != report->top || length - step <= (uint64_t)report->top + 1)
        return step;
    tw_report_say(report, TW_STYLE_FAINT, "  ... %" PRIu32 " more steps\n", length - 2 * step);
    return length - step;
}

static void add_state(struct tw_report *report, int state)
{
    static const char *const labels[] = {
        [TW_PARTIAL] = "<partial>",
        [TW_REDACTED] = "<redacted>",
        [TW_ERROR] = "<unreadable>",
        [TW_ABSENT] = "<not collected>",
    };

    if (state > TW_OK && state <= TW_ABSENT)
        tw_report_say(report, TW_STYLE_WARNING, "%s", labels[state]);
}

void tw_report_text(struct tw_report *report, uint32_t text)
{
    const char *bytes = tw_exec_tree_text(&report->tree, text);

    tw_text_escape(&report->out, bytes, strlen(bytes));
    add_state(report, tw_exec_store_state(&report->tree.store, text));
}

void tw_report_word(struct tw_report *report, uint32_t text, size_t limit)
{
    const char *bytes = tw_exec_tree_text(&report->tree, text);
    int state = tw_exec_store_state(&report->tree.store, text);
    size_t length = strlen(bytes);

    if (limit > 0 && length > limit) {
        for (length = limit; length > 0 && (bytes[length] & 0xc0) == 0x80;)
            length--;
    }
    if (length > 0 || state == TW_OK)
        tw_text_quote(&report->out, bytes, length);
    if (bytes[length])
        tw_report_say(report, TW_STYLE_FAINT, "...");
    add_state(report, state);
}

void tw_report_words(struct tw_report *report, uint32_t list, size_t limit)
{
    struct tw_exec_list words = tw_exec_tree_list(&report->tree, list);

    for (uint32_t i = 0; i < words.count; i++) {
        if (i > 0)
            tw_buffer_add_char(&report->out, ' ');
        tw_report_word(report, words.items[i], limit);
    }
    if (words.count == 0 || words.state == TW_PARTIAL)
        add_state(report, words.state);
}

void tw_report_exec(struct tw_report *report, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_report_say(report, TW_STYLE_FAINT, "#%" PRIu64 " ", exec->id);
    tw_report_style(report, TW_STYLE_STRONG);
    tw_report_text(report, tw_exec_tree_add_name(&report->tree, node));
    tw_report_style(report, TW_STYLE_PLAIN);
}

void tw_report_outcome(struct tw_report *report, uint32_t node,
                       const struct tw_exec_process *process)
{
    int32_t result = tw_exec_tree_node(&report->tree, node)->result;
    const char *style =
        result || tw_exec_process_failed(process) ? TW_STYLE_REMOVED : TW_STYLE_PLAIN;

    if (result != 0)
        tw_report_say(report, style, "could not be run (%s)", tw_describe_errno(result).text);
    else if (process->signal)
        tw_report_say(report, style, "was killed by %s", tw_describe_signal(process->signal).text);
    else if (process->exit_code >= 0)
        tw_report_say(report, style, "exited with %d", process->exit_code);
    else
        tw_report_say(report, style, process->ended ? "ended" : "had not ended");
}

void tw_report_json_text(struct tw_report *report, const char *key, uint32_t text)
{
    const char *bytes = tw_exec_tree_text(&report->tree, text);
    int state = tw_exec_store_state(&report->tree.store, text);
    struct tw_buffer *out = &report->out;

    if (state == TW_OK)
        tw_json_write_string(out, key, bytes);
    if (state == TW_OK || state == TW_ABSENT)
        return;
    tw_json_write_open(out, key, '{');
    if (state == TW_ERROR)
        tw_json_write_string(out, TW_JSON_FORM_ERROR, "unreadable");
    else
        tw_json_write_string(
            out, state == TW_PARTIAL ? TW_JSON_FORM_PARTIAL : TW_JSON_FORM_REDACTED, bytes);
    tw_json_write_close(out, '}');
}

void tw_report_json_list(struct tw_report *report, const char *key, uint32_t list)
{
    struct tw_exec_list words = tw_exec_tree_list(&report->tree, list);
    bool whole = words.state == TW_OK || words.state == TW_REDACTED;

    if (!list)
        return;
    if (!whole)
        tw_json_write_open(&report->out, key, '{');
    tw_json_write_open(&report->out, whole ? key : TW_JSON_FORM_PARTIAL, '[');
    for (uint32_t i = 0; i < words.count; i++)
        tw_report_json_text(report, NULL, words.items[i]);
    tw_buffer_add_string(&report->out, whole ? "]" : "]}");
}

void tw_report_json_exec_members(struct tw_report *report, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_json_write_uint(&report->out, "id", exec->id);
    tw_json_write_int(&report->out, "pid", tw_exec_tree_process(&report->tree, node)->pid);
    tw_report_json_text(report, "program", exec->program);
    tw_report_json_text(report, "name", tw_exec_tree_add_name(&report->tree, node));
}

void tw_report_json_exec(struct tw_report *report, const char *key, uint32_t node)
{
    if (!node) {
        tw_json_write_null(&report->out, key);
        return;
    }
    tw_json_write_open(&report->out, key, '{');
    tw_report_json_exec_members(report, node);
    tw_json_write_close(&report->out, '}');
}

void tw_report_json_outcome(struct tw_report *report, uint32_t node,
                            const struct tw_exec_process *process)
{
    int32_t result = tw_exec_tree_node(&report->tree, node)->result;

    if (result != 0)
        tw_json_write_string(&report->out, "error", tw_describe_errno(result).text);
    else if (process->signal)
        tw_json_write_int(&report->out, "signal", process->signal);
    else if (process->exit_code >= 0)
        tw_json_write_int(&report->out, "exit_code", process->exit_code);
}
