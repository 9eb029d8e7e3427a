#include "printer.h"

#include "brief_line.h"
#include "format_listing.h"
#include "other_line.h"

#include <tracewire/names.h>
#include <tracewire/sdk/exec/collected.h>
#include <tracewire/sdk/exec/reproduce.h>
#include <tracewire/sdk/text/event.h>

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

static void add_time(struct printer *printer, struct line *line, const struct tw_message *message)
{
    if (!printer->settings.show_time)
        return;
    line_style(line, STYLE_FAINT);
    line_add_time(line, sources_time(&printer->sources, message, printer->settings.time_format), 3,
                  false);
    line_add(line, STYLE_PLAIN, " ");
}

/* So that all lines have one time base, a trace event's time follows the settings too. */
static void set_time(struct printer *printer, struct trace_view *view)
{
    if (!printer->settings.show_time)
        return;
    if (printer->settings.time_format == TIME_WALL)
        sources_enter_day(&printer->sources, view->message);
    view->time = sources_time(&printer->sources, view->message, printer->settings.time_format);
}

static void add_id(struct printer *printer, const struct tw_message *message)
{
    bool is_wanted =
        printer->settings.show_ids ||
        (printer->shows_exec_ids && tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC));

    if (!is_wanted || !tw_message_id(message))
        return;
    line_style(&printer->line, STYLE_FAINT);
    tw_buffer_add_char(&printer->line.text, '#');
    tw_buffer_add_uint(&printer->line.text, tw_message_id(message));
    line_add(&printer->line, STYLE_PLAIN, " ");
}

/* Adds the time, the indent, the id, the pid and the comm, each with a space after it. */
static void add_head(struct printer *printer, const struct tw_message *message, size_t depth)
{
    const struct tw_value *comm = tw_message_get(message, TW_FIELD_COMM);
    struct line *line = &printer->line;
    int32_t pid;

    add_time(printer, line, message);
    add_indent(printer, depth);
    add_id(printer, message);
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
static const char *comment_prefix(const struct printer *printer)
{
    return printer->settings.show_cmdline ? "# " : "";
}

/* Says so when a line is of another day than the one before it, unless each line has its date. */
static void add_new_date(struct printer *printer, const struct tw_message *message)
{
    struct sources *sources = &printer->sources;
    struct date before = sources->date;

    if (!sources_enter_day(sources, message) || printer->settings.time_format >= TIME_CLOCK ||
        printer->settings.as_table)
        return;
    line_style(&printer->line, STYLE_FAINT);
    tw_buffer_printf(&printer->line.text, "%s-- %s ends, %s begins --", comment_prefix(printer),
                     before.text, sources->date.text);
    line_add(&printer->line, STYLE_PLAIN, "\n");
}

static void begin_line(struct printer *printer, const struct tw_message *message, size_t depth)
{
    add_new_date(printer, message);
    if (printer->settings.as_table && !tw_event_is_notice(message)) {
        add_id(printer, message);
        return;
    }
    tw_buffer_add_string(&printer->line.text, comment_prefix(printer));
    add_head(printer, message, depth);
}

/* In a table, moves what the line holds to a row: the message's, or with NULL a plain one. */
static void move_to_table(struct printer *printer, const struct tw_message *message)
{
    struct tw_buffer *text = &printer->line.text;
    struct trace_view view;

    if (!printer->settings.as_table || text->failed)
        return;
    if (message) {
        trace_view_read(&view, message);
        set_time(printer, &view);
        table_add_event(&printer->table, &view, text);
    } else {
        table_add_line(&printer->table, text);
    }
    tw_buffer_clear(text);
}

static void end_line(struct printer *printer, const struct tw_message *message)
{
    bool is_row = printer->settings.as_table && !tw_event_is_notice(message);

    if (!is_row)
        tw_buffer_add_char(&printer->line.text, '\n');
    move_to_table(printer, is_row ? message : NULL);
}

static bool picks_kind(struct printer *printer, const struct tw_message *message)
{
    return name_picker_picks(&printer->picker, "", NULL, tw_message_kind(message));
}

static bool picks_name(struct printer *printer, const struct trace_view *view)
{
    const char *instance = "", *system = "", *name = "";

    if (name_picker_is_empty(&printer->picker))
        return true;
    tw_value_bytes(view->instance, &instance, NULL);
    tw_value_bytes(view->system, &system, NULL);
    tw_value_bytes(view->name, &name, NULL);
    return name_picker_picks(&printer->picker, instance, system, name);
}

bool printer_takes_packs(const struct printer *printer)
{
    const struct printer_settings *settings = &printer->settings;

    return name_picker_is_empty(&printer->picker) && !settings->as_graph && !settings->as_table &&
           !settings->brief && !settings->failed_only && !settings->indent &&
           !settings->show_cmdline && !settings->show_ids && !settings->show_time;
}

/* Returns whether it is a pack. */
static bool print_pack(struct printer *printer, const struct tw_message *message)
{
    struct tw_trace_events events = tw_trace_events_of(message);

    while (events.at && tw_trace_events_next(&events)) {
        trace_line_add_packed(&printer->line, &events.current, !printer->settings.raw,
                              &printer->needs_nanoseconds);
        tw_buffer_add_char(&printer->line.text, '\n');
    }
    return events.at != NULL;
}

static void print_trace(struct printer *printer, const struct tw_message *event)
{
    struct trace_view view;

    trace_view_read(&view, event);
    if (!view.name && printer_takes_packs(printer) && print_pack(printer, event))
        return;
    if (!picks_name(printer, &view) && !(printer->settings.as_graph && graph_is_call(&view)))
        return;
    set_time(printer, &view);
    if (printer->settings.raw)
        view.labels = NULL;
    if (printer->settings.as_graph) {
        printer->line.text.failed |= graph_add(&printer->graph, &view) < 0;
        return;
    }
    if (printer->settings.as_table) {
        table_add_trace(&printer->table, &view);
        return;
    }

    size_t indent = printer->settings.indent ? indent_of(printer, call_depth(&view)) : 0;
    tw_buffer_add_string(&printer->line.text, comment_prefix(printer));
    add_id(printer, event);
    trace_line_add(&printer->line, &view, indent, comment_prefix(printer),
                   &printer->needs_nanoseconds);
    tw_buffer_add_char(&printer->line.text, '\n');
}

static void print_format(struct printer *printer, const struct tw_message *format)
{
    struct trace_view view;

    trace_view_read(&view, format);
    if (picks_name(printer, &view)) {
        format_listing_add(&printer->line, format, comment_prefix(printer));
        move_to_table(printer, NULL);
    }
}

static void print_command(struct printer *printer, const struct exec_view *view, size_t depth)
{
    struct line *line = &printer->line;

    add_new_date(printer, view->exec);
    add_indent(printer, depth);
    tw_reproduce_exec(&line->text, view->exec, view->start, printer->settings.reproduce_flags);
    tw_buffer_add_string(&line->text, "  # ");
    add_head(printer, view->exec, 0);
    line->text.length -= !line->text.failed; /* the head's last space */
    exec_line_add_result(line, view->exec);
    if (printer->settings.exec.show_interpreters)
        exec_line_add_interpreters(line, view->exec);
}

static size_t depth_of(struct printer *printer, const struct tw_message *exec)
{
    uint64_t parent_id = 0;
    int link = tw_message_parent(exec, &parent_id);
    const struct ancestor *parent = ancestry_find(&printer->ancestry, parent_id);

    return (parent ? parent->depth : 0) + (link == TW_LINK_SPAWN);
}

/* The time for a brief line, which sets its own styles. */
static const char *brief_time(struct printer *printer, const struct tw_message *exec)
{
    tw_buffer_clear(&printer->scratch.text);
    sources_enter_day(&printer->sources, exec);
    add_time(printer, &printer->scratch, exec);
    return tw_buffer_string(&printer->scratch.text);
}

/* With an exit, the line also says how the program ended. */
static void print_exec(struct printer *printer, const struct tw_message *exec,
                       const struct tw_message *exit, size_t depth)
{
    uint64_t parent_id = 0;

    tw_message_parent(exec, &parent_id);

    const struct ancestor *parent = ancestry_find(&printer->ancestry, parent_id);
    const struct exec_view view = {
        .exec = exec,
        .parent = parent ? parent->exec : NULL,
        .start = sources_start_of(&printer->sources, exec),
    };

    if ((exec_failed(exec) && printer->settings.successful_only) || !picks_kind(printer, exec))
        return;
    if (printer->settings.brief) {
        const struct brief_line brief = {
            .exec = exec, .end = exit, .time = brief_time(printer, exec)};

        brief_line_add(&printer->line, &brief, printer->settings.width);
        return;
    }
    if (printer->settings.show_cmdline) {
        print_command(printer, &view, depth);
    } else {
        begin_line(printer, exec, depth);
        exec_line_add(&printer->line, &view, &printer->settings.exec);
    }
    if (exit)
        exit_line_add_ending(&printer->line, exit, exec);
    end_line(printer, exec);
}

static int take_exec(struct printer *printer, const struct tw_message *exec)
{
    size_t depth = depth_of(printer, exec);
    uint64_t parent_id;

    if (!printer->settings.failed_only)
        print_exec(printer, exec, NULL, depth);
    else if (failures_add(&printer->failures, exec) < 0)
        return -ENOMEM;
    if (exec_failed(exec))
        return 0;
    if (tw_message_parent(exec, &parent_id) == TW_LINK_BECOME)
        ancestry_end(&printer->ancestry, parent_id);
    return ancestry_add(&printer->ancestry, exec, depth);
}

static void add_owner(struct line *line, const struct tw_message *event)
{
    uint64_t id;

    if (tw_value_uint(tw_message_get(event, TW_FIELD_BY), &id) != TW_OK)
        return;
    line_style(line, STYLE_FAINT);
    tw_buffer_add_string(&line->text, "by #");
    tw_buffer_add_uint(&line->text, id);
    line_add(line, STYLE_PLAIN, " ");
}

/* A file or network event, or a program's output, which gets a line for each of its own. */
static void print_touch(struct printer *printer, const struct tw_message *event)
{
    struct line *line = &printer->line;
    struct tw_buffer *text = &printer->scratch.text;
    uint64_t owner_id = 0;
    size_t cursor = 0;

    tw_value_uint(tw_message_get(event, TW_FIELD_BY), &owner_id);

    const struct ancestor *owner = ancestry_find(&printer->ancestry, owner_id);
    size_t depth = owner ? owner->depth + 1 : 0;

    if (!picks_kind(printer, event))
        return;
    if (!tw_message_get(event, TW_FIELD_TEXT)) {
        begin_line(printer, event, depth);
        add_owner(line, event);
        line_add(line, STYLE_PLACE, tw_event_op(event).text);
        tw_buffer_add_char(&line->text, ' ');
        tw_event_describe_target(&line->text, event);
        end_line(printer, event);
        return;
    }
    for (tw_buffer_clear(text); tw_event_next_output_line(text, event, &cursor);
         tw_buffer_clear(text)) {
        if (printer->settings.brief) {
            line_add(line, STYLE_FAINT, "  | ");
        } else {
            begin_line(printer, event, depth);
            add_owner(line, event);
            line_add(line, STYLE_CHANGED, tw_message_kind(event));
            line_add(line, STYLE_CHANGED, ": ");
        }
        tw_buffer_add(&line->text, text->data, text->length);
        line->text.failed |= text->failed;
        end_line(printer, event);
    }
}

/* Prints the exec that a process could not make, and its last program, if it ended badly. */
static void print_failure(struct printer *printer, const struct tw_message *exit,
                          const struct ancestor *last)
{
    struct failure failure = failures_take(&printer->failures, exit);

    if (exit_is_failure(exit)) {
        if (failure.attempt)
            print_exec(printer, failure.attempt, NULL, depth_of(printer, failure.attempt));
        if (last)
            print_exec(printer, last->exec, exit, last->depth);
        if (failure.output && (last || failure.attempt))
            print_touch(printer, failure.output);
    } else if (last && tw_value_state(tw_message_get(exit, TW_FIELD_EXIT_CODE)) != TW_OK) {
        printer->failures.unknown++;
    }
    failure_finish(&failure);
}

static void print_exit(struct printer *printer, const struct tw_message *update)
{
    const struct ancestor *last = NULL;
    size_t count;
    const uint64_t *ids = tw_message_ids(update, &count);

    for (size_t i = count; i > 0 && !last; i--)
        last = ancestry_find(&printer->ancestry, ids[i - 1]);
    if (printer->settings.failed_only) {
        print_failure(printer, update, last);
    } else if (printer->settings.show_exits && last && picks_kind(printer, update)) {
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
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS) &&
        !tw_message_get(message, TW_FIELD_LOST_KIND))
        graph_end_calls(&printer->graph);
    if (tw_event_is_notice(message)) {
        begin_line(printer, message, 0);
        notice_line_add(&printer->line, message);
        end_line(printer, message);
    } else if ((message_class == TW_CLASS_EVENT || message_class == TW_CLASS_STATE ||
                trail_line_is_shown(message, printer->settings.show_heartbeats)) &&
               picks_kind(printer, message)) {
        begin_line(printer, message, 0);
        other_line_add(&printer->line, message);
        end_line(printer, message);
    }
}

static int add_to_tree(struct printer *printer, const struct tw_message *message)
{
    size_t count;
    const uint64_t *ids = tw_message_ids(message, &count);

    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) && !exec_failed(message) &&
        picks_kind(printer, message))
        return brief_tree_add(&printer->tree, message, brief_time(printer, message));
    if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT) ||
        tw_message_is(message, TW_CLASS_STATE, TW_STATE_DETACHED)) {
        for (size_t i = 0; i < count; i++)
            brief_tree_end(&printer->tree, ids[i], message);
    }
    return 0;
}

/* For --brief and --failed, which show programs and nothing else. */
static int take_program_message(struct printer *printer, const struct tw_message *message)
{
    if (!printer->settings.failed_only)
        return add_to_tree(printer, message);
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        return take_exec(printer, message);
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_STDERR) ||
        tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_STDOUT))
        return failures_add(&printer->failures, message);
    if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT))
        print_exit(printer, message);
    return 0;
}

/* What a program touches names it by its id, so execs then show theirs. */
static int begin_source(struct printer *printer, const struct tw_message *begin)
{
    printer->shows_exec_ids |= tw_collected_bits(begin) != 0;
    return sources_add(&printer->sources, begin);
}

int printer_add(struct printer *printer, const struct tw_message *message)
{
    bool only_programs = printer->settings.brief || printer->settings.failed_only;
    int status = 0;

    if (!only_programs && tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE))
        print_trace(printer, message);
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        status = begin_source(printer, message);
    else if (only_programs && !tw_event_is_notice(message) &&
             !tw_message_get(message, TW_FIELD_GAP_NS))
        status = take_program_message(printer, message);
    else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        status = take_exec(printer, message);
    else if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT))
        print_exit(printer, message);
    else if (tw_event_is_touch(message))
        print_touch(printer, message);
    else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE_FORMAT))
        print_format(printer, message);
    else
        print_other(printer, message);
    return printer->line.text.failed ? -ENOMEM : status;
}

int printer_init(struct printer *printer, const struct printer_settings *settings,
                 const struct tw_value *patterns)
{
    *printer = (struct printer){
        .settings = *settings,
        .shows_exec_ids = settings->failed_only,
        .graph = {.out = &printer->line,
                  .min_duration_ns = settings->min_duration_ns,
                  .show_time = settings->show_time},
    };
    ancestry_init(&printer->ancestry);
    brief_tree_init(&printer->tree, &printer->line, settings->width, !settings->unfold);
    return name_picker_init(&printer->picker, patterns);
}

void printer_finish(struct printer *printer)
{
    name_picker_finish(&printer->picker);
    sources_finish(&printer->sources);
    ancestry_finish(&printer->ancestry);
    table_finish(&printer->table);
    graph_finish(&printer->graph);
    brief_tree_finish(&printer->tree);
    failures_finish(&printer->failures);
    tw_buffer_finish(&printer->scratch.text);
    tw_buffer_finish(&printer->line.text);
}
