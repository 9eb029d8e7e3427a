#include "printer.h"

#include "format_listing.h"
#include "other_line.h"

#include <tracewire/sdk/exec/reproduce.h>

#include <tracewire/names.h>

#include <errno.h>

#define INDENT_STEP 2
#define MAX_INDENT  100

static size_t indent_of(const struct printer *printer, uint64_t depth)
{
    if (!printer->settings.indent)
        return 0;
    return depth < MAX_INDENT / INDENT_STEP ? (size_t)depth * INDENT_STEP : MAX_INDENT;
}

static void add_indent(struct printer *printer, size_t depth)
{
    tw_buffer_add_repeated(&printer->line.text, ' ', indent_of(printer, depth));
}

/* That of a function_graph event; 0 for any other. */
static uint64_t call_depth(const struct trace_view *view)
{
    const char *name = "";
    uint64_t depth = 0;

    tw_value_bytes(view->name, &name, NULL);
    if (strncmp(name, "funcgraph_", strlen("funcgraph_")) == 0)
        tw_value_uint(tw_value_get(view->fields, "depth"), &depth);
    return depth;
}

/* Adds the time, the indent, the pid and the comm, each with a space after it. */
static void add_head(struct printer *printer, const struct tw_message *message, size_t depth)
{
    const struct tw_value *comm = tw_message_get(message, TW_FIELD_COMM);
    struct line *line = &printer->line;
    int32_t pid;

    if (printer->settings.show_time) {
        line_style(line, STYLE_FAINT);
        sources_add_time(&printer->sources, line, message, printer->settings.time_format);
        line_add(line, STYLE_PLAIN, " ");
    }
    add_indent(printer, depth);
    if (tw_message_pid(message, &pid) == TW_OK) {
        line_style(line, exec_failed(message) ? STYLE_BAD : STYLE_GOOD);
        if (tw_message_source(message) != 0) {
            tw_buffer_add_uint(&line->text, tw_message_source(message));
            tw_buffer_add_char(&line->text, ':');
        }
        tw_buffer_add_int(&line->text, pid);
        line_style(line, STYLE_PLAIN);
        tw_buffer_add_char(&line->text, ' ');
    }
    if (comm) {
        line_style(line, STYLE_TASK);
        tw_buffer_add_char(&line->text, '<');
        line_add_text(line, NULL, comm);
        line_add(line, STYLE_TASK, ">");
        tw_buffer_add_char(&line->text, ' ');
    }
}

/* Beside commands, all else is a comment, so that any part of the log can be pasted. */
static void begin_comment(struct printer *printer)
{
    if (printer->settings.show_cmdline)
        tw_buffer_add_string(&printer->line.text, "# ");
}

static void begin_line(struct printer *printer, const struct tw_message *message, size_t depth)
{
    if (printer->settings.as_table && !message_is_notice(message))
        return;
    begin_comment(printer);
    add_head(printer, message, depth);
}

/* In a table, moves what the line holds to a row: the message's, or with NULL a plain one. */
static void move_to_table(struct printer *printer, const struct tw_message *message)
{
    struct tw_buffer *text = &printer->line.text;

    if (!printer->settings.as_table || text->failed)
        return;
    if (message)
        table_add_event(&printer->table, message, text);
    else
        table_add_line(&printer->table, text);
    tw_buffer_clear(text);
}

static void end_line(struct printer *printer, const struct tw_message *message)
{
    bool is_row = printer->settings.as_table && !message_is_notice(message);

    if (!is_row)
        tw_buffer_add_char(&printer->line.text, '\n');
    move_to_table(printer, is_row ? message : NULL);
}

static bool picks_kind(struct printer *printer, const struct tw_message *message)
{
    return selection_picks(&printer->selection, "", tw_message_kind(message));
}

static bool picks_name(struct printer *printer, const struct trace_view *view)
{
    const char *system = "", *name = "";

    if (selection_is_empty(&printer->selection))
        return true;
    tw_value_bytes(view->system, &system, NULL);
    tw_value_bytes(view->name, &name, NULL);
    return selection_picks(&printer->selection, system, name);
}

static void print_trace(struct printer *printer, const struct tw_message *event)
{
    struct trace_view view;

    trace_view_read(&view, event);
    if (!picks_name(printer, &view))
        return;
    if (printer->settings.as_table) {
        table_add_trace(&printer->table, &view);
        return;
    }

    size_t indent = printer->settings.indent ? indent_of(printer, call_depth(&view)) : 0;
    begin_comment(printer);
    trace_line_add(&printer->line, &view, indent, &printer->needs_nanoseconds);
    tw_buffer_add_char(&printer->line.text, '\n');
}

static void print_format(struct printer *printer, const struct tw_message *format)
{
    struct trace_view view;

    trace_view_read(&view, format);
    if (picks_name(printer, &view)) {
        format_listing_add(&printer->line, format, printer->settings.show_cmdline ? "# " : "");
        move_to_table(printer, NULL);
    }
}

static void print_command(struct printer *printer, const struct exec_view *view, size_t depth)
{
    struct line *line = &printer->line;

    add_indent(printer, depth);
    tw_reproduce_exec(&line->text, view->exec, view->start, printer->settings.reproduce_flags);
    tw_buffer_add_string(&line->text, "  # ");
    add_head(printer, view->exec, 0);
    line->text.length -= !line->text.failed; /* the head's last space */
    exec_line_add_result(line, view->exec);
    if (printer->settings.exec.show_interpreters)
        exec_line_add_interpreters(line, view->exec);
}

static int print_exec(struct printer *printer, const struct tw_message *exec)
{
    uint64_t parent_id = 0;
    int link = tw_message_parent(exec, &parent_id);
    const struct ancestor *parent = ancestry_find(&printer->ancestry, parent_id);
    size_t depth = (parent ? parent->depth : 0) + (link == TW_LINK_SPAWN);
    bool failed = exec_failed(exec);
    const struct exec_view view = {
        .exec = exec,
        .parent = parent ? parent->exec : NULL,
        .start = sources_start_of(&printer->sources, exec),
    };

    if (!(failed && printer->settings.successful_only) && picks_kind(printer, exec)) {
        if (printer->settings.show_cmdline) {
            print_command(printer, &view, depth);
        } else {
            begin_line(printer, exec, depth);
            exec_line_add(&printer->line, &view, &printer->settings.exec);
        }
        end_line(printer, exec);
    }
    if (failed)
        return 0;
    if (link == TW_LINK_BECOME)
        ancestry_end(&printer->ancestry, parent_id);
    return ancestry_add(&printer->ancestry, exec, depth);
}

static void print_exit(struct printer *printer, const struct tw_message *update)
{
    const struct ancestor *last = NULL;
    size_t count;
    const uint64_t *ids = tw_message_ids(update, &count);

    for (size_t i = count; i > 0 && !last; i--)
        last = ancestry_find(&printer->ancestry, ids[i - 1]);
    if (printer->settings.show_exits && last && picks_kind(printer, update)) {
        begin_line(printer, update, last->depth);
        exit_line_add(&printer->line, update, last->exec);
        end_line(printer, update);
    }
    for (size_t i = 0; i < count; i++)
        ancestry_end(&printer->ancestry, ids[i]);
}

static void print_other(struct printer *printer, const struct tw_message *message)
{
    int message_class = tw_message_class(message);

    if (message_class == TW_CLASS_FATAL && !printer->settings.show_fatal)
        return;
    if (message_is_notice(message)) {
        begin_line(printer, message, 0);
        notice_line_add(&printer->line, message);
        end_line(printer, message);
    } else if ((message_class == TW_CLASS_EVENT || message_class == TW_CLASS_STATE) &&
               picks_kind(printer, message)) {
        begin_line(printer, message, 0);
        other_line_add(&printer->line, message);
        end_line(printer, message);
    }
}

int printer_add(struct printer *printer, const struct tw_message *message)
{
    int status = 0;

    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE))
        print_trace(printer, message);
    else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        status = print_exec(printer, message);
    else if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT))
        print_exit(printer, message);
    else if (tw_message_is(message, TW_CLASS_EVENT, EVENT_TRACE_FORMAT))
        print_format(printer, message);
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        status = sources_add(&printer->sources, message);
    else
        print_other(printer, message);
    return printer->line.text.failed ? -ENOMEM : status;
}
