/* What a report writes its text with. */
#include "layout.h"

#include <tracewire/sdk/text/text.h>

#include <inttypes.h>
#include <stdarg.h>

void tw_report_style(struct tw_report *report, const char *style)
{
    if (report->color || report->markdown)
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

void tw_report_add_count(struct tw_buffer *out, uint64_t count, const char *noun)
{
    bool takes_es = strchr("sh", noun[strlen(noun) - 1]) != NULL;

    tw_buffer_printf(out, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : takes_es ? "es" : "s");
}

void tw_report_count(struct tw_report *report, uint64_t count, const char *noun)
{
    tw_report_add_count(&report->out, count, noun);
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

static void add_layout(struct tw_report *report, char mark)
{
    tw_buffer_add_char(&report->out, mark);
    report->has_layout = true;
}

void tw_report_heading(struct tw_report *report, const char *format, ...)
{
    va_list arguments;

    if (report->out.length > 0)
        tw_buffer_add_char(&report->out, '\n');
    add_layout(report, MARK_HEADING);
    va_start(arguments, format);
    tw_buffer_vprintf(&report->out, format, arguments);
    va_end(arguments);
    tw_buffer_add_char(&report->out, '\n');
}

void tw_report_table(struct tw_report *report, const char *columns)
{
    add_layout(report, MARK_TABLE);
    tw_buffer_printf(&report->out, "%s\n", columns);
}

void tw_report_block(struct tw_report *report)
{
    add_layout(report, MARK_BLOCK);
    tw_buffer_add_char(&report->out, '\n');
}

void tw_report_close(struct tw_report *report)
{
    add_layout(report, MARK_CLOSE);
    tw_buffer_add_char(&report->out, '\n');
}

static void toggle_code(struct tw_report *report)
{
    if (report->markdown)
        tw_buffer_add_char(&report->out, MARK_CODE);
}

void tw_report_traced(struct tw_report *report, const char *data, size_t length)
{
    toggle_code(report);
    tw_text_escape(&report->out, data, length);
    toggle_code(report);
}

void tw_report_quoted(struct tw_report *report, const char *data, size_t length)
{
    toggle_code(report);
    tw_text_quote(&report->out, data, length);
    toggle_code(report);
}

static void add_state(struct tw_report *report, int state)
{
    static const char *const labels[] = {
        [TW_PARTIAL] = "<partial>",
        [TW_ERROR] = "<unreadable>",
        [TW_ABSENT] = "<not collected>",
    };

    /* A redacted text has its marks within it. */
    if (state > TW_OK && state <= TW_ABSENT && state != TW_REDACTED)
        tw_report_say(report, TW_STYLE_WARNING, "%s", labels[state]);
}

void tw_report_text(struct tw_report *report, uint32_t text)
{
    const char *bytes = tw_exec_tree_text(&report->tree, text);

    tw_report_traced(report, bytes, strlen(bytes));
    add_state(report, tw_exec_store_state(&report->tree.store, text));
}

void tw_report_word(struct tw_report *report, uint32_t text, size_t limit)
{
    const char *bytes = tw_exec_tree_text(&report->tree, text);
    int state = tw_exec_store_state(&report->tree.store, text);
    size_t length = strlen(bytes);

    if (limit > 0)
        length = tw_text_cut(bytes, length, limit);
    if (state == TW_REDACTED) {
        toggle_code(report);
        tw_describe_redacted_word(&report->out, bytes, length);
        toggle_code(report);
    } else if (length > 0 || state == TW_OK) {
        tw_report_quoted(report, bytes, length);
    }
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
