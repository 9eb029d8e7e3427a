#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "text.h"

#define DEFAULT_TOP 10

int report_create(struct tw_host *host, size_t size, unsigned keep, void **instance)
{
    int64_t top = tw_host_option_int(host, "top");

    if (top < 0)
        return tw_host_fail_option(host, "top", "must not be negative");

    struct report *report = calloc(1, size);
    if (!report)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    report->host = host;
    report->json = strcmp(tw_host_option_string(host, "format"), "json") == 0;
    if (!tw_host_option(host, "top") && !report->json)
        top = DEFAULT_TOP;
    report->top = top > 0 && top < UINT32_MAX ? top : UINT32_MAX;
    if (exec_tree_init(&report->tree, keep) < 0 || tw_sink_skip_field(host, TW_FIELD_CRED) < 0 ||
        tw_sink_skip_field(host, TW_FIELD_CGROUP) < 0 ||
        (!(keep & EXEC_KEEP_CWD) && tw_sink_skip_field(host, TW_FIELD_CWD) < 0) ||
        (!(keep & EXEC_KEEP_ENV) && tw_sink_skip_field(host, TW_FIELD_ENV) < 0) ||
        (!(keep & EXEC_KEEP_FDS) && tw_sink_skip_field(host, TW_FIELD_FDS) < 0)) {
        report_destroy(report);
        return tw_host_fail(host, -ENOMEM, "out of memory");
    }
    *instance = report;
    return 0;
}

void report_destroy(void *instance)
{
    struct report *report = instance;

    exec_tree_finish(&report->tree);
    buffer_finish(&report->out);
    buffer_finish(&report->caveats);
    free(report);
}

int report_write(void *instance, const struct tw_message *message)
{
    struct report *report = instance;

    if (exec_tree_add(&report->tree, message) == 0)
        return 0;
    /* Finish still follows, and must not answer from a part of the trace. */
    report->out.failed = true;
    return tw_host_fail(report->host, -ENOMEM, "out of memory");
}

static void add_count(struct buffer *out, uint64_t count, const char *noun)
{
    bool hisses = strchr("sh", noun[strlen(noun) - 1]) != NULL;

    buffer_printf(out, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : hisses ? "es" : "s");
}

void report_caveat(struct report *report, uint64_t count, const char *noun, const char *rest)
{
    if (count == 0)
        return;
    add_count(&report->caveats, count, noun);
    buffer_printf(&report->caveats, " %s", rest);
    buffer_add_char(&report->caveats, '\0');
}

void report_unread_response_files(struct report *report, uint32_t execs)
{
    report_caveat(report, execs, "exec",
                  "with an @file that was not captured (trace with --response-files)");
}

void report_begin(struct report *report, const char *name)
{
    const struct exec_gaps *gaps = &report->tree.gaps;

    report->color = !report->json && tw_host_query(report->host, TW_QUERY_COLOR) > 0;
    exec_tree_close(&report->tree);
    report_caveat(report, gaps->lost, "record", "lost");
    report_caveat(report, gaps->uncounted_losses, "gap", "in the trace, of unknown size");
    report_caveat(report, gaps->fatal, "source", "failed before its end");
    report_caveat(report, gaps->complaints, "warning", "about the input, which may be cut short");
    report_caveat(report, gaps->partial, "exec", "with partial or unreadable values");
    report_caveat(report, gaps->absent, "exec", "without a field that this answer uses");
    report_caveat(report, gaps->redacted, "exec", "with redacted values");
    report_caveat(report, gaps->orphans, "exec", "whose parent is not in the trace");
    if (report->json) {
        json_write_open(&report->out, NULL, '{');
        json_write_string(&report->out, "report", name);
        json_write_int(&report->out, "schema", 1);
    }
}

int report_complete(struct report *report, bool ok)
{
    const struct buffer *caveats = &report->caveats;
    struct buffer *out = &report->out;

    if (!ok || caveats->failed || report->tree.store.out_of_memory)
        return tw_host_fail(report->host, -ENOMEM, "out of memory");
    if (report->json) {
        json_write_bool(out, "complete", caveats->length == 0);
        json_write_open(out, "caveats", '[');
    } else if (caveats->length > 0) {
        report_say(report, STYLE_WARNING, "\nThis answer may be incomplete:\n");
    }
    for (size_t at = 0; at < caveats->length; at += strlen(caveats->data + at) + 1) {
        if (report->json)
            json_write_string(out, NULL, caveats->data + at);
        else
            buffer_printf(out, "  %s\n", caveats->data + at);
    }
    if (report->json)
        buffer_add_string(out, "]}\n");
    return out->failed ? tw_host_fail(report->host, -ENOMEM, "out of memory") : 0;
}

int report_end(struct report *report, bool ok)
{
    int error = report_complete(report, ok);

    if (error == 0)
        tw_output_write(tw_sink_output(report->host), report->out.data, report->out.length);
    return error;
}

void report_style(struct report *report, const char *style)
{
    if (report->color)
        buffer_printf(&report->out, "\033[%sm", style);
}

void report_say(struct report *report, const char *style, const char *format, ...)
{
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (*style)
        report_style(report, style);
    buffer_add_string(&report->out, text);
    if (*style)
        report_style(report, STYLE_PLAIN);
}

void report_count(struct report *report, uint64_t count, const char *noun)
{
    add_count(&report->out, count, noun);
}

void report_more(struct report *report, int indent, uint32_t count)
{
    if (count > report->top)
        report_say(report, STYLE_FAINT, "%*s... and %" PRIu32 " more\n", indent, "",
                   count - report->top);
}

uint32_t report_skip_middle(struct report *report, uint32_t step, uint32_t length)
{
    if (step != report->top || length - step <= (uint64_t)report->top + 1)
        return step;
    report_say(report, STYLE_FAINT, "  ... %" PRIu32 " more steps\n", length - 2 * step);
    return length - step;
}

static void add_state(struct report *report, int state)
{
    static const char *const labels[] = {
        [TW_PARTIAL] = "<partial>",
        [TW_REDACTED] = "<redacted>",
        [TW_ERROR] = "<unreadable>",
        [TW_ABSENT] = "<not collected>",
    };

    if (state > TW_OK && state <= TW_ABSENT)
        report_say(report, STYLE_WARNING, "%s", labels[state]);
}

void report_text(struct report *report, uint32_t text)
{
    const char *bytes = exec_tree_text(&report->tree, text);

    text_escape(&report->out, bytes, strlen(bytes));
    add_state(report, exec_store_state(&report->tree.store, text));
}

void report_word(struct report *report, uint32_t text, size_t limit)
{
    const char *bytes = exec_tree_text(&report->tree, text);
    int state = exec_store_state(&report->tree.store, text);
    size_t length = strlen(bytes);

    if (limit > 0 && length > limit) {
        for (length = limit; length > 0 && (bytes[length] & 0xc0) == 0x80;)
            length--;
    }
    if (length > 0 || state == TW_OK)
        text_quote(&report->out, bytes, length);
    if (bytes[length])
        report_say(report, STYLE_FAINT, "...");
    add_state(report, state);
}

void report_words(struct report *report, uint32_t list, size_t limit)
{
    struct exec_list words = exec_tree_list(&report->tree, list);

    for (uint32_t i = 0; i < words.count; i++) {
        if (i > 0)
            buffer_add_char(&report->out, ' ');
        report_word(report, words.items[i], limit);
    }
    if (words.count == 0 || words.state == TW_PARTIAL)
        add_state(report, words.state);
}

void report_exec(struct report *report, uint32_t node)
{
    const struct exec_node *exec = exec_tree_node(&report->tree, node);

    report_say(report, STYLE_FAINT, "#%" PRIu64 " ", exec->id);
    report_style(report, STYLE_STRONG);
    report_text(report, exec->name);
    report_style(report, STYLE_PLAIN);
}

void report_outcome(struct report *report, uint32_t node, const struct exec_process *process)
{
    int32_t result = exec_tree_node(&report->tree, node)->result;
    const char *style = result || exec_process_failed(process) ? STYLE_REMOVED : STYLE_PLAIN;

    if (result != 0)
        report_say(report, style, "could not be run (%s)", describe_errno(result).text);
    else if (process->signal)
        report_say(report, style, "was killed by %s", describe_signal(process->signal).text);
    else if (process->exit_code >= 0)
        report_say(report, style, "exited with %d", process->exit_code);
    else
        report_say(report, style, process->ended ? "ended" : "had not ended");
}

void report_json_text(struct report *report, const char *key, uint32_t text)
{
    const char *bytes = exec_tree_text(&report->tree, text);
    int state = exec_store_state(&report->tree.store, text);
    struct buffer *out = &report->out;

    if (state == TW_OK)
        json_write_string(out, key, bytes);
    if (state == TW_OK || state == TW_ABSENT)
        return;
    json_write_open(out, key, '{');
    if (state == TW_ERROR)
        json_write_string(out, JSON_FORM_ERROR, "unreadable");
    else
        json_write_string(out, state == TW_PARTIAL ? JSON_FORM_PARTIAL : JSON_FORM_REDACTED, bytes);
    json_write_close(out, '}');
}

void report_json_list(struct report *report, const char *key, uint32_t list)
{
    struct exec_list words = exec_tree_list(&report->tree, list);
    bool whole = words.state == TW_OK || words.state == TW_REDACTED;

    if (!list)
        return;
    if (!whole)
        json_write_open(&report->out, key, '{');
    json_write_open(&report->out, whole ? key : JSON_FORM_PARTIAL, '[');
    for (uint32_t i = 0; i < words.count; i++)
        report_json_text(report, NULL, words.items[i]);
    buffer_add_string(&report->out, whole ? "]" : "]}");
}

void report_json_exec_members(struct report *report, uint32_t node)
{
    const struct exec_node *exec = exec_tree_node(&report->tree, node);

    json_write_uint(&report->out, "id", exec->id);
    json_write_int(&report->out, "pid", exec_tree_process(&report->tree, node)->pid);
    report_json_text(report, "program", exec->program);
    report_json_text(report, "name", exec->name);
}

void report_json_exec(struct report *report, const char *key, uint32_t node)
{
    if (!node) {
        json_write_null(&report->out, key);
        return;
    }
    json_write_open(&report->out, key, '{');
    report_json_exec_members(report, node);
    json_write_close(&report->out, '}');
}

void report_json_outcome(struct report *report, uint32_t node, const struct exec_process *process)
{
    int32_t result = exec_tree_node(&report->tree, node)->result;

    if (result != 0)
        json_write_string(&report->out, "error", describe_errno(result).text);
    else if (process->signal)
        json_write_int(&report->out, "signal", process->signal);
    else if (process->exit_code >= 0)
        json_write_int(&report->out, "exit_code", process->exit_code);
}
