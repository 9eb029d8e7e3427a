#include "print.h"

static void add_name(struct tw_buffer *out, const char *key, const struct tables *tables,
                     uint32_t name)
{
    if (name)
        tw_json_write_string(out, key, tw_intern_get(&tables->names, name, NULL));
}

static void add_known(struct tw_buffer *out, const char *key, int64_t number)
{
    if (number >= 0)
        tw_json_write_int(out, key, number);
}

static void add_errors(struct tw_buffer *out, const struct tables *tables, const struct row *row)
{
    tw_json_write_uint(out, "errors", row->errors);
    tw_json_write_open(out, "by_error", '[');
    for (uint32_t i = 0; i < row->by_error.count; i++) {
        const struct error_count *error = &row->by_error.items[i];

        tw_json_write_open(out, NULL, '{');
        tw_json_write_int(out, "errno", error->error);
        tw_json_write_string(out, "name", error_name(tables, error).text);
        tw_json_write_uint(out, "count", error->count);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

static void add_times(struct tw_buffer *out, const struct delay *delay, const struct row *row)
{
    const struct tw_histogram *times = &row->times;

    tw_json_write_uint(out, "count", times->count);
    tw_json_write_uint(out, "total_ns", times->sum < UINT64_MAX ? times->sum : UINT64_MAX);
    tw_json_write_uint(out, "min_ns", times->min);
    tw_json_write_uint(out, "p50_ns", tw_histogram_percentile(times, 50));
    tw_json_write_uint(out, "p99_ns", tw_histogram_percentile(times, 99));
    tw_json_write_uint(out, "max_ns", times->max);
    tw_json_write_open(out, "worst", '{');
    add_known(out, "time_ns", row->worst.start_ns);
    if (row->worst.task)
        json_task(out, delay_task(delay, row->worst.task));
    else
        add_known(out, "pid", row->worst.pid);
    if (row->worst.pid == 0)
        tw_json_write_string(out, "comm", "<idle>");
    add_known(out, "cpu", row->worst.cpu);
    tw_json_write_close(out, '}');
}

static void add_row(struct tw_buffer *out, const struct latency *latency, const struct row *row)
{
    const struct tables *tables = &latency->tables;

    tw_json_write_open(out, NULL, '{');
    if (row->table == WAKEUPS)
        json_task(out, delay_task(&latency->delay, row->worst.task));
    else
        add_known(out, row->table == TRACERS ? "cpu" : "number", row->number);
    add_name(out, "name", tables, row->name);
    add_name(out, "started_at", tables, row->started_at);
    if (row->table == IRQS)
        tw_json_write_string(out, "type", row->type);
    add_times(out, &latency->delay, row);
    if (row->table == SYSCALLS || row->table == BLOCK)
        add_errors(out, tables, row);
    if (row->table == FUNCTIONS)
        tw_json_write_uint(out, "self_ns", row->self_ns);
    tw_json_write_close(out, '}');
}

static void add_tasks(struct tw_report *report, const struct task_list *tasks)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, "tasks", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, tasks->all.count); i++) {
        const struct delay_task *task = tasks->all.items[i];

        tw_json_write_open(out, NULL, '{');
        json_task(out, task);
        delay_json_times(out, task->times);
        tw_json_write_uint(out, "interrupted_ns", task->interrupted_ns);
        tw_json_write_uint(out, "max_wait_ns", delay_length(task->longest_wait));
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

void print_json(struct latency *latency, const struct task_list *tasks)
{
    static const char *const keys[] = {"wakeups", "syscalls",  "block",
                                       "irqs",    "functions", "tracers"};
    struct tw_report *report = &latency->report;

    tw_json_write_bool(&report->out, TW_TRACE_PID_FILTER, latency_is_filtered(latency));
    print_why_json(&report->out, &latency->delay, &latency->question.explanation);
    add_tasks(report, tasks);
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        uint32_t count;
        const struct row *rows = tables_rows(&latency->tables, table, &count);

        tw_json_write_open(&report->out, keys[table], '[');
        for (uint32_t i = 0; i < tw_report_limit(report, count); i++)
            add_row(&report->out, latency, &rows[i]);
        tw_json_write_close(&report->out, ']');
    }
}
