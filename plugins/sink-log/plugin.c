/* sink-log: one line an event, for people. */
#include "brief_line.h"
#include "printer.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/duration.h>
#include <tracewire/sdk/exec/reproduce.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* The longest that a table's row waits for others to be aligned with. */
#define TABLE_DELAY_MS 500

/* How often a live trace's tree or graph prints what it can. */
#define TICK_MS 1000

struct log_sink {
    struct tw_host *host;
    struct tw_output *output;
    struct printer printer;
    bool is_live;        /* a source is a backend */
    int was_interrupted; /* a recording says that its trace was cut short */
    bool is_waiting;     /* the timer is set */
};

/* The words of a choice are in the order of its enum. */
#define BASELINES    "parent|start|all|none"
#define TIME_FORMATS "relative|wall|clock|iso"

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "brief", NULL, NULL,
              "Print the programs that ran as a tree, each on one line as wide as the terminal."),
    TW_OPTION(INT, "width", "COLUMNS", NULL, "Make brief lines this wide; implies brief."),
    TW_OPTION(BOOL, "unfold", NULL, NULL,
              "In a brief tree, also show the small tools that libtool and configure run."),
    TW_OPTION(BOOL, "failed", NULL, NULL,
              "Print only the commands that ended badly, with their status."),
    TW_OPTION(BOOL, "graph", NULL, NULL,
              "Print function graphs nested, with braces and durations."),
    TW_OPTION(STRING, "min-duration", "DURATION", NULL,
              "Leave out calls shorter than this, such as 10us; implies graph."),
    TW_OPTION(CHOICE, "env", BASELINES, "parent",
              "Show how the environment changed since the parent exec or since the start, or all "
              "or none of it."),
    TW_OPTION(CHOICE, "fds", BASELINES, "parent",
              "Show how the descriptors changed since the parent exec or since the start, or all "
              "or none of them."),
    TW_OPTION(BOOL, "show-cwd", NULL, NULL, "Show each exec's working directory."),
    TW_OPTION(BOOL, "show-interpreters", NULL, NULL, "Show the #! interpreters of scripts."),
    TW_OPTION(BOOL, "show-exits", NULL, NULL,
              "Show how each program ended, with its duration, CPU time and peak memory."),
    TW_OPTION(BOOL, "show-heartbeats", NULL, NULL, "Show the heartbeat records of an audit trail."),
    TW_OPTION(BOOL, "show-ids", NULL, NULL, "Show each event's id, by which the reports name it."),
    TW_OPTION(BOOL, "show-time", NULL, NULL, "Start each line with its time."),
    TW_OPTION(CHOICE, "time-format", TIME_FORMATS, NULL,
              "Show times as seconds since the first line (the default), as the time of day, "
              "as the source's clock, or with the date and zone; implies show-time."),
    TW_OPTION(BOOL, "successful-only", NULL, NULL, "Leave out execs that failed."),
    TW_OPTION(
        BOOL, "indent", NULL, NULL,
        "Indent execs by their depth in the process tree, and function_graph calls by theirs."),
    TW_OPTION(BOOL, "show-cmdline", NULL, NULL,
              "Print each exec as a bash command that repeats it."),
    TW_OPTION(BOOL, "show-redirections", NULL, NULL,
              "Give that command the exec's redirections too; implies show-cmdline."),
    TW_OPTION(BOOL, "table", NULL, NULL, "Print events in aligned columns."),
    TW_OPTION(BOOL, "raw", NULL, NULL,
              "Show the numbers in kernel events, and not the names that they stand for."),
    TW_OPTION(LIST, "select", "GLOB", NULL,
              "Print only events whose name or SYSTEM:NAME matches; a leading ! leaves them out."),
};

/* The position of a choice's value among its words; 0 if it has none. */
static int choice_index(const struct tw_host *host, const char *name, const char *words)
{
    const char *value = tw_host_option_string(host, name);
    const char *found = value ? strstr(words, value) : NULL;
    int index = 0;

    for (; found && words < found; words++)
        index += *words == '|';
    return index;
}

static struct printer_settings read_settings(const struct tw_host *host)
{
    bool with_redirections = tw_host_option_int(host, "show-redirections");
    struct printer_settings settings = {
        .exec.env = choice_index(host, "env", BASELINES),
        .exec.fds = choice_index(host, "fds", BASELINES),
        .exec.show_cwd = tw_host_option_int(host, "show-cwd"),
        .exec.show_interpreters = tw_host_option_int(host, "show-interpreters"),
        .time_format = choice_index(host, "time-format", TIME_FORMATS),
        .show_time = tw_host_option_int(host, "show-time") || tw_host_option(host, "time-format"),
        .show_exits = tw_host_option_int(host, "show-exits"),
        .show_heartbeats = tw_host_option_int(host, "show-heartbeats"),
        .show_cmdline = tw_host_option_int(host, "show-cmdline") || with_redirections,
        .successful_only = tw_host_option_int(host, "successful-only"),
        .indent = tw_host_option_int(host, "indent"),
        .raw = tw_host_option_int(host, "raw"),
        .as_table = tw_host_option_int(host, "table"),
        .as_graph = tw_host_option_int(host, "graph") || tw_host_option(host, "min-duration"),
        .brief = tw_host_option_int(host, "brief") || tw_host_option(host, "width"),
        .unfold = tw_host_option_int(host, "unfold"),
        .failed_only = tw_host_option_int(host, "failed"),
        .show_ids = tw_host_option_int(host, "show-ids"),
        .width = tw_host_option_int(host, "width"),
    };

    if (with_redirections)
        settings.reproduce_flags |= TW_REPRODUCE_FDS;
    if (settings.exec.env == BASELINE_EMPTY)
        settings.reproduce_flags |= TW_REPRODUCE_WHOLE_ENV;
    return settings;
}

static int check_settings(struct tw_host *host, struct printer_settings *settings)
{
    const char *duration = tw_host_option_string(host, "min-duration");
    bool only_programs = settings->brief || settings->failed_only;

    if (settings->as_table && settings->show_cmdline)
        return tw_host_fail_option(host, "table", "a table cannot show command lines");
    if (settings->brief && (settings->as_table || settings->show_cmdline))
        return tw_host_fail_option(host, "brief",
                                   "cannot be combined with a table or command lines");
    if (settings->as_graph && (only_programs || settings->as_table || settings->show_cmdline))
        return tw_host_fail_option(
            host, "graph", "cannot be combined with brief, failed, a table or command lines");
    if (duration && tw_duration_parse(duration, &settings->min_duration_ns) < 0)
        return tw_host_fail_option(host, "min-duration", "must be " TW_DURATION_FORM);
    if (!tw_host_option(host, "width"))
        settings->width = settings->brief ? brief_line_terminal_width() : 0;
    else if (settings->width < BRIEF_MIN_WIDTH || settings->width > UINT16_MAX)
        return tw_host_fail_option(host, "width", "must be from %d to %d", BRIEF_MIN_WIDTH,
                                   UINT16_MAX);
    return 0;
}

/* A refusal only means that a source collects the field after all. */
static void skip_unread_fields(struct tw_host *host, const struct printer_settings *settings)
{
    tw_sink_skip_field(host, TW_FIELD_CRED);
    tw_sink_skip_field(host, TW_FIELD_CGROUP);
    tw_sink_skip_field(host, TW_FIELD_UNKNOWN);
    tw_sink_skip_field(host, TW_FIELD_MISSING);
    if (!settings->as_table)
        tw_sink_skip_field(host, TW_FIELD_CONTEXT);
    if (tw_value_count(tw_host_option(host, "select")) == 0 && !settings->as_graph)
        tw_sink_skip_field(host, TW_FIELD_SYSTEM);
    if (!settings->show_exits)
        tw_sink_skip_field(host, TW_FIELD_USAGE);
    if (settings->show_cmdline)
        return;
    if (settings->brief || !settings->exec.show_cwd)
        tw_sink_skip_field(host, TW_FIELD_CWD);
    if (settings->brief || !settings->exec.show_interpreters)
        tw_sink_skip_field(host, TW_FIELD_INTERPRETERS);
    if (settings->brief || settings->exec.env == BASELINE_HIDDEN)
        tw_sink_skip_field(host, TW_FIELD_ENV);
    if (settings->brief || settings->exec.fds == BASELINE_HIDDEN)
        tw_sink_skip_field(host, TW_FIELD_FDS);
}

static void sink_destroy(void *instance)
{
    struct log_sink *sink = instance;

    printer_finish(&sink->printer);
    free(sink);
}

static int sink_create(struct tw_host *host, void **instance)
{
    struct printer_settings settings = read_settings(host);
    int status = check_settings(host, &settings);

    if (status < 0)
        return status;

    struct log_sink *sink = calloc(1, sizeof(*sink));

    if (!sink)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    sink->host = host;
    status = printer_init(&sink->printer, &settings, tw_host_option(host, "select"));
    if (status < 0) {
        sink_destroy(sink);
        return status == -EINVAL ? tw_host_fail_option(host, "select", "a pattern is empty")
                                 : tw_host_fail(host, status, "out of memory");
    }
    skip_unread_fields(host, &settings);
    if (printer_takes_packs(&sink->printer))
        tw_sink_need(host, TW_NEED_PACKS);
    *instance = sink;
    return 0;
}

static int sink_start(void *instance)
{
    struct log_sink *sink = instance;
    const struct tw_plugin *source;

    sink->output = tw_sink_output(sink->host);
    sink->printer.line.color = tw_host_query(sink->host, TW_QUERY_COLOR) > 0;
    sink->printer.settings.show_fatal = tw_host_query(sink->host, TW_QUERY_SHARES_STDERR) <= 0;
    for (uint32_t i = 0; (source = tw_host_source_plugin(sink->host, i)); i++)
        sink->is_live |= source->role == TW_ROLE_BACKEND;
    return 0;
}

static int send_text(struct log_sink *sink)
{
    struct tw_buffer *text = &sink->printer.line.text;
    bool failed = text->failed;

    if (!failed && text->length > 0)
        tw_output_write(sink->output, text->data, text->length);
    tw_buffer_clear(text);
    return failed ? tw_host_fail(sink->host, -ENOMEM, "out of memory") : 0;
}

/* A replay's tree and graph never wait for a clock, so that they always come out the same. */
static void set_timer(struct log_sink *sink)
{
    const struct printer *printer = &sink->printer;
    bool has_rows = printer->table.row_count > 0;
    bool holds_lines =
        has_rows ||
        (sink->is_live && (printer->tree.by_id.count > 0 || printer->graph.tasks.count > 0));

    if (holds_lines != sink->is_waiting)
        tw_sink_wake_after(sink->host, !holds_lines ? -1 : has_rows ? TABLE_DELAY_MS : TICK_MS);
    sink->is_waiting = holds_lines;
}

static int sink_write(void *instance, const struct tw_message *message)
{
    struct log_sink *sink = instance;
    struct printer *printer = &sink->printer;

    if (tw_message_class(message) == TW_CLASS_STREAM && !sink->is_live)
        tw_value_bool(tw_message_get(message, TW_FIELD_INTERRUPTED), &sink->was_interrupted);
    if (printer_add(printer, message) < 0)
        printer->line.text.failed = true;
    if (printer->table.row_count > 0 && table_is_full(&printer->table))
        table_print(&printer->table, &printer->line);
    set_timer(sink);
    return send_text(sink);
}

static int sink_timer(void *instance)
{
    struct log_sink *sink = instance;
    struct printer *printer = &sink->printer;

    table_print(&printer->table, &printer->line);
    graph_flush(&printer->graph);
    brief_tree_tick(&printer->tree, tw_host_query(sink->host, TW_QUERY_HAS_COMMAND) > 0);
    sink->is_waiting = false;
    set_timer(sink);
    return send_text(sink);
}

static int sink_finish(void *instance)
{
    struct log_sink *sink = instance;
    struct printer *printer = &sink->printer;
    uint64_t unknown = printer->failures.unknown;

    table_print(&printer->table, &printer->line);
    graph_end_calls(&printer->graph);
    brief_tree_print(&printer->tree);
    if (printer->settings.as_graph && !printer->graph.has_calls)
        tw_sink_notice(
            sink->host, TW_EVENT_WARNING,
            "the trace has no function calls to graph: record it with the function_graph tracer");
    name_picker_warn(&printer->picker, sink->host);
    if (sink->was_interrupted)
        tw_sink_notice(sink->host, TW_EVENT_WARNING, "the trace was interrupted before its end");
    if (unknown)
        tw_sink_notice(sink->host, TW_EVENT_WARNING,
                       "the trace does not say how %" PRIu64
                       " program%s ended, so failures may be missing",
                       unknown, unknown == 1 ? "" : "s");
    return send_text(sink);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),  .flags = TW_SINK_SHOWS_NOTICES | TW_SINK_ANY_THREAD,
        .name = "log",         .summary = "Print a line for each event.",
        .options = options,    .option_count = TW_COUNT_OF(options),
        .create = sink_create, .destroy = sink_destroy,
        .start = sink_start,   .finish = sink_finish,
        .write = sink_write,   .timer = sink_timer,
    };

    return index == 0 ? &plugin : NULL;
}
