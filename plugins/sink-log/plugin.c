/* sink-log: one line an event, for people. */
#include "printer.h"

#include <tracewire/sdk/exec/reproduce.h>

#include <tracewire/plugin.h>

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* The longest that a table's row waits for others to be aligned with. */
#define TABLE_DELAY_NS 500000000

struct log_sink {
    struct tw_host *host;
    struct tw_output *output;
    struct printer printer;
    int table_timer;
};

/* The words of a choice are in the order of its enum. */
#define BASELINES    "parent|start|all|none"
#define TIME_FORMATS "relative|wall|clock"

static const struct tw_option options[] = {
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
    TW_OPTION(BOOL, "show-time", NULL, NULL, "Start each line with its time."),
    TW_OPTION(CHOICE, "time-format", TIME_FORMATS, NULL,
              "Show times as seconds since the first line (the default), as the time of day, or "
              "as the source's clock; implies show-time."),
    TW_OPTION(BOOL, "successful-only", NULL, NULL, "Leave out execs that failed."),
    TW_OPTION(
        BOOL, "indent", NULL, NULL,
        "Indent execs by their depth in the process tree, and function_graph calls by theirs."),
    TW_OPTION(BOOL, "show-cmdline", NULL, NULL,
              "Print each exec as a bash command that repeats it."),
    TW_OPTION(BOOL, "show-redirections", NULL, NULL,
              "Give that command the exec's redirections too; implies show-cmdline."),
    TW_OPTION(BOOL, "table", NULL, NULL, "Print events in aligned columns."),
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
        .show_cmdline = tw_host_option_int(host, "show-cmdline") || with_redirections,
        .successful_only = tw_host_option_int(host, "successful-only"),
        .indent = tw_host_option_int(host, "indent"),
        .as_table = tw_host_option_int(host, "table"),
    };

    if (with_redirections)
        settings.reproduce_flags |= TW_REPRODUCE_FDS;
    if (settings.exec.env == BASELINE_EMPTY)
        settings.reproduce_flags |= TW_REPRODUCE_WHOLE_ENV;
    return settings;
}

/* A refusal only means that a source collects the field after all. */
static void skip_unread_fields(struct tw_host *host, const struct printer_settings *settings)
{
    tw_sink_skip_field(host, TW_FIELD_CRED);
    tw_sink_skip_field(host, TW_FIELD_CGROUP);
    if (!settings->show_exits)
        tw_sink_skip_field(host, TW_FIELD_USAGE);
    if (settings->show_cmdline)
        return;
    if (!settings->exec.show_cwd)
        tw_sink_skip_field(host, TW_FIELD_CWD);
    if (!settings->exec.show_interpreters)
        tw_sink_skip_field(host, TW_FIELD_INTERPRETERS);
    if (settings->exec.env == BASELINE_HIDDEN)
        tw_sink_skip_field(host, TW_FIELD_ENV);
    if (settings->exec.fds == BASELINE_HIDDEN)
        tw_sink_skip_field(host, TW_FIELD_FDS);
}

static void sink_destroy(void *instance)
{
    struct log_sink *sink = instance;
    struct printer *printer = &sink->printer;

    if (sink->table_timer >= 0)
        close(sink->table_timer);
    selection_finish(&printer->selection);
    sources_finish(&printer->sources);
    ancestry_finish(&printer->ancestry);
    table_finish(&printer->table);
    tw_buffer_finish(&printer->line.text);
    free(sink);
}

static int sink_create(struct tw_host *host, void **instance)
{
    struct printer_settings settings = read_settings(host);

    if (settings.as_table && settings.show_cmdline)
        return tw_host_fail_option(host, "table", "a table cannot show command lines");

    struct log_sink *sink = malloc(sizeof(*sink));
    if (!sink)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    *sink = (struct log_sink){.host = host, .printer.settings = settings, .table_timer = -1};
    ancestry_init(&sink->printer.ancestry);

    int status = selection_init(&sink->printer.selection, tw_host_option(host, "select"));
    if (status < 0) {
        sink_destroy(sink);
        return status == -EINVAL ? tw_host_fail_option(host, "select", "a pattern is empty")
                                 : tw_host_fail(host, status, "out of memory");
    }
    skip_unread_fields(host, &settings);
    *instance = sink;
    return 0;
}

static int sink_start(void *instance)
{
    struct log_sink *sink = instance;

    sink->output = tw_sink_output(sink->host);
    sink->printer.line.color = tw_host_query(sink->host, TW_QUERY_COLOR) > 0;
    sink->printer.settings.show_fatal = tw_host_query(sink->host, TW_QUERY_SHARES_STDERR) <= 0;
    if (!sink->printer.settings.as_table)
        return 0;

    sink->table_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

    int status =
        sink->table_timer < 0 ? -errno : tw_sink_watch(sink->host, sink->table_timer, POLLIN);
    if (status < 0)
        return tw_host_fail(sink->host, status, "cannot make a timer: %s", strerror(-status));
    return 0;
}

/* Setting the timer also drops an expiry that was not read. */
static void set_table_timer(struct log_sink *sink, long delay_ns)
{
    const struct itimerspec when = {.it_value.tv_nsec = delay_ns};

    timerfd_settime(sink->table_timer, 0, &when, NULL);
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

static int send_table(struct log_sink *sink)
{
    set_table_timer(sink, 0);
    table_print(&sink->printer.table, &sink->printer.line);
    return send_text(sink);
}

static int sink_write(void *instance, const struct tw_message *message)
{
    struct log_sink *sink = instance;
    const struct table *table = &sink->printer.table;
    bool had_rows = table->row_count > 0;

    if (printer_add(&sink->printer, message) < 0)
        sink->printer.line.text.failed = true;
    if (table->row_count == 0)
        return send_text(sink);
    if (!had_rows)
        set_table_timer(sink, TABLE_DELAY_NS);
    return table_is_full(table) ? send_table(sink) : send_text(sink);
}

static int sink_ready(void *instance, int fd, int events)
{
    (void)fd;
    (void)events;
    return send_table(instance);
}

static int sink_finish(void *instance)
{
    struct log_sink *sink = instance;

    if (!sink->printer.settings.as_table)
        return 0;
    tw_sink_watch(sink->host, sink->table_timer, 0);
    return send_table(sink);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),  .flags = TW_SINK_SHOWS_NOTICES,
        .name = "log",         .summary = "Print a line for each event.",
        .options = options,    .option_count = sizeof(options) / sizeof(options[0]),
        .create = sink_create, .destroy = sink_destroy,
        .start = sink_start,   .finish = sink_finish,
        .write = sink_write,   .ready = sink_ready,
    };

    return index == 0 ? &plugin : NULL;
}
