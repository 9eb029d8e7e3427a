#include "print.h"

#include <tracewire/sdk/text/text.h>

#include <inttypes.h>

#define ERRORS_SHOWN 3

static const struct {
    const char *worst;
    const char *title;
    const char *subject;
} words[] = {
    [WAKEUPS] = {"The longest wait for a CPU", "Waits for a CPU after a wakeup", "task"},
    [SYSCALLS] = {"The longest system call", "System calls", "call"},
    [IRQS] = {"The longest interrupt", "Interrupts", "handler"},
    [FUNCTIONS] = {"The longest traced function", "Functions", "function"},
};

static void add_name(struct tw_report *report, const struct tables *tables, uint32_t name)
{
    const char *text = name ? tw_intern_get(&tables->names, name, NULL) : "<...>";

    tw_text_escape(&report->out, text, strlen(text));
}

static void add_task(struct tw_report *report, const struct tables *tables, uint32_t comm,
                     int64_t pid)
{
    add_name(report, tables, comm);
    tw_buffer_printf(&report->out, "-%" PRId64, pid);
}

static void add_subject(struct tw_report *report, const struct tables *tables,
                        const struct row *row)
{
    tw_report_style(report, TW_STYLE_STRONG);
    if (row->table == WAKEUPS)
        add_task(report, tables, row->name, row->number);
    else
        add_name(report, tables, row->name);
    tw_report_style(report, TW_STYLE_PLAIN);
    if (row->table == IRQS && row->number >= 0)
        tw_report_say(report, TW_STYLE_FAINT, " (%s %" PRId64 ")", row->type, row->number);
}

/* In seconds on the trace's own clock, as the log and the kernel print it. */
static struct tw_description describe_time(int64_t time_ns)
{
    struct tw_description time = {"-"};

    if (time_ns >= 0)
        snprintf(time.text, sizeof(time.text), "%" PRId64 ".%06" PRId64, time_ns / 1000000000,
                 time_ns % 1000000000 / 1000);
    return time;
}

static void add_duration(struct tw_report *report, long double duration_ns)
{
    tw_buffer_printf(&report->out, " %8s",
                     tw_describe_duration(duration_ns < INT64_MAX ? duration_ns : INT64_MAX).text);
}

static void add_conclusion(struct tw_report *report, const struct tables *tables,
                           const struct row *rows, uint32_t count)
{
    const struct row *row = rows;

    for (uint32_t i = 1; i < count; i++)
        row = rows[i].times.max > row->times.max ? &rows[i] : row;
    tw_buffer_printf(&report->out, "%s was %s: ", words[row->table].worst,
                     tw_describe_duration(row->worst.duration_ns).text);
    add_subject(report, tables, row);
    if (row->table != WAKEUPS && row->worst.pid >= 0) {
        tw_buffer_add_string(&report->out, " in ");
        add_task(report, tables, row->worst.comm, row->worst.pid);
    }
    if (row->worst.cpu >= 0)
        tw_buffer_printf(&report->out, " on CPU %d", row->worst.cpu);
    if (row->worst.start_ns >= 0)
        tw_buffer_printf(&report->out, " at %s", describe_time(row->worst.start_ns).text);
    tw_buffer_add_char(&report->out, '\n');
}

static void add_errors(struct tw_report *report, const struct tables *tables, const struct row *row)
{
    for (uint32_t i = 0; i < row->by_error.count && i < ERRORS_SHOWN; i++) {
        struct tw_description name = error_name(tables, &row->by_error.items[i]);

        tw_buffer_printf(&report->out, "%s%" PRIu64 " ",
                         i ? ", " : "  failed: ", row->by_error.items[i].count);
        tw_text_escape(&report->out, name.text, strlen(name.text));
    }
    if (row->by_error.count > ERRORS_SHOWN)
        tw_buffer_printf(&report->out, ", ... (%" PRIu64 " in all)", row->errors);
}

static void add_row(struct tw_report *report, const struct tables *tables, const struct row *row)
{
    tw_buffer_printf(&report->out, "%9" PRIu64, row->times.count);
    if (row->table == FUNCTIONS)
        add_duration(report, row->self_ns);
    add_duration(report, row->times.sum);
    add_duration(report, tw_histogram_percentile(&row->times, 50));
    add_duration(report, tw_histogram_percentile(&row->times, 99));
    add_duration(report, row->times.max);
    tw_buffer_printf(&report->out, " %14s  ", describe_time(row->worst.start_ns).text);
    add_subject(report, tables, row);
    add_errors(report, tables, row);
    tw_buffer_add_char(&report->out, '\n');
}

/* A call that fails often is quick, so it is seldom among those that took the most time. */
static void add_hidden_failures(struct tw_report *report, const struct tables *tables,
                                const struct row *rows, uint32_t count)
{
    uint32_t failing = 0;

    for (uint32_t i = tw_report_limit(report, count); i < count; i++) {
        if (!rows[i].errors)
            continue;
        if (failing++ == 0)
            tw_report_say(report, TW_STYLE_FAINT, "  Of those, these failed:\n");
        if (failing <= report->top)
            add_row(report, tables, &rows[i]);
    }
    tw_report_more(report, 2, failing);
}

static void add_table(struct tw_report *report, const struct tables *tables, const struct row *rows,
                      uint32_t count)
{
    tw_report_say(report, TW_STYLE_STRONG, "\n%s\n", words[rows->table].title);
    tw_report_say(report, TW_STYLE_FAINT, "%9s%s %8s %8s %8s %8s %14s  %s\n", "count",
                  rows->table == FUNCTIONS ? "     self" : "", "total", "median", "p99", "worst",
                  "at", words[rows->table].subject);
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++)
        add_row(report, tables, &rows[i]);
    tw_report_more(report, 2, count);
    add_hidden_failures(report, tables, rows, count);
}

void print_text(struct tw_report *report, const struct tables *tables, uint64_t events)
{
    const struct row *rows[TABLE_COUNT];
    uint32_t counts[TABLE_COUNT], shown = 0;

    for (enum table table = 0; table < TABLE_COUNT; table++) {
        rows[table] = tables_rows(tables, table, &counts[table]);
        if (rows[table])
            add_conclusion(report, tables, rows[table], counts[table]);
        shown += counts[table];
    }
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        if (rows[table])
            add_table(report, tables, rows[table], counts[table]);
    }
    if (shown)
        return;
    tw_buffer_add_string(&report->out, "Nothing could be timed in ");
    tw_report_count(report, events, "kernel event");
    tw_buffer_add_string(&report->out,
                         ".\nRecord sched_waking with sched_switch, raw_syscalls or irq, for "
                         "example with --events,\nor use the function_graph tracer.\n");
}
