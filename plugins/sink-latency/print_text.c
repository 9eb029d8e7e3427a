#include "print.h"

#define ERRORS_SHOWN 3
#define TIMES        "\t>total\t>median\t>p99\t>worst\t>at\t"

static const struct {
    const char *worst;
    const char *title;
    const char *columns;
} words[] = {
    [WAKEUPS] = {"The longest wait for a CPU", "Waits for a CPU after a wakeup",
                 "  >count" TIMES "task"},
    [SYSCALLS] = {"The longest system call", "System calls", "  >count" TIMES "call"},
    [BLOCK] = {"The longest disk request", "Disk requests", "  >count" TIMES "device"},
    [IRQS] = {"The longest interrupt", "Interrupts", "  >count" TIMES "handler"},
    [FUNCTIONS] = {"The longest traced function", "Functions", "  >count\t>self" TIMES "function"},
    [TRACERS] = {"The tracer's worst case", "What tracers measured", "  >count" TIMES "tracer"},
};

static void add_name(struct latency *latency, uint32_t name)
{
    const char *text = tw_intern_get(&latency->tables.names, name, NULL);

    tw_report_traced(&latency->report, text, strlen(text));
}

static void add_task(struct latency *latency, const struct sample *sample)
{
    if (sample->task)
        delay_print_task(&latency->report, delay_task(&latency->delay, sample->task));
    else
        tw_buffer_add_string(&latency->report.out, "the idle task");
}

static void add_subject(struct latency *latency, const struct row *row)
{
    struct tw_report *report = &latency->report;

    tw_report_style(report, TW_STYLE_STRONG);
    if (row->table == WAKEUPS)
        add_task(latency, &row->worst);
    else
        add_name(latency, row->name);
    tw_report_style(report, TW_STYLE_PLAIN);
    if (row->table == IRQS && row->number >= 0)
        tw_report_say(report, TW_STYLE_FAINT, " (%s %" PRId64 ")", row->type, row->number);
    if (row->started_at) {
        tw_buffer_add_string(&report->out, " from ");
        add_name(latency, row->started_at);
    }
}

/* Adds a table's next cell. */
static void add_duration(struct tw_report *report, long double duration_ns)
{
    tw_buffer_printf(&report->out, "%s\t",
                     tw_describe_duration(duration_ns < INT64_MAX ? duration_ns : INT64_MAX).text);
}

static void add_conclusion(struct latency *latency, const struct row *row)
{
    struct tw_buffer *out = &latency->report.out;

    tw_buffer_printf(out, "%s was %s: ", words[row->table].worst,
                     tw_describe_duration(row->worst.duration_ns).text);
    add_subject(latency, row);
    if (row->table != WAKEUPS && row->worst.pid >= 0) {
        tw_buffer_add_string(out, " in ");
        add_task(latency, &row->worst);
    }
    if (row->worst.cpu >= 0)
        tw_buffer_printf(out, " on CPU %d", row->worst.cpu);
    if (row->worst.start_ns >= 0)
        tw_buffer_printf(out, " at %s", describe_time(row->worst.start_ns).text);
    tw_buffer_add_char(out, '\n');
}

/* Returns whether there was any. The longest wait may have followed a preemption. */
static bool add_conclusions(struct latency *latency, const struct task_list *tasks)
{
    const struct delay_task *waiter = tasks->all.count ? tasks->all.items[0] : NULL;
    bool has_any = waiter && delay_length(waiter->longest_wait);

    if (has_any)
        add_conclusion(latency, &(struct row){
                                    .table = WAKEUPS,
                                    .worst = {.start_ns = waiter->longest_wait.start_ns,
                                              .duration_ns = delay_length(waiter->longest_wait),
                                              .task = waiter->number,
                                              .cpu = waiter->longest_wait_cpu},
                                });
    for (enum table table = SYSCALLS; table < TABLE_COUNT; table++) {
        uint32_t count;
        const struct row *rows = tables_rows(&latency->tables, table, &count), *worst = rows;

        for (uint32_t i = 1; i < count; i++)
            worst = rows[i].times.max > worst->times.max ? &rows[i] : worst;
        if (worst)
            add_conclusion(latency, worst);
        has_any |= worst != NULL;
    }
    return has_any;
}

static void add_errors(struct tw_report *report, const struct tables *tables, const struct row *row)
{
    for (uint32_t i = 0; i < row->by_error.count && i < ERRORS_SHOWN; i++) {
        struct tw_description name = error_name(tables, &row->by_error.items[i]);

        tw_buffer_printf(&report->out, "%s%" PRIu64 " ",
                         i ? ", " : "  failed: ", row->by_error.items[i].count);
        tw_report_traced(report, name.text, strlen(name.text));
    }
    if (row->by_error.count > ERRORS_SHOWN)
        tw_buffer_printf(&report->out, ", ... (%" PRIu64 " in all)", row->errors);
}

static void add_row(struct latency *latency, const struct row *row)
{
    struct tw_report *report = &latency->report;

    tw_buffer_printf(&report->out, "%" PRIu64 "\t", row->times.count);
    if (row->table == FUNCTIONS)
        add_duration(report, row->self_ns);
    add_duration(report, row->times.sum);
    add_duration(report, tw_histogram_percentile(&row->times, 50));
    add_duration(report, tw_histogram_percentile(&row->times, 99));
    add_duration(report, row->times.max);
    tw_buffer_printf(&report->out, "%s\t", describe_time(row->worst.start_ns).text);
    add_subject(latency, row);
    if (row->table == TRACERS && row->number >= 0)
        tw_buffer_printf(&report->out, " on CPU %" PRId64, row->number);
    add_errors(report, &latency->tables, row);
    tw_buffer_add_char(&report->out, '\n');
}

/* A call that fails often is quick, so it is seldom among those that took the most time. */
static void add_hidden_failures(struct latency *latency, const struct row *rows, uint32_t count)
{
    struct tw_report *report = &latency->report;
    uint32_t failing = 0;

    for (uint32_t i = tw_report_limit(report, count); i < count; i++) {
        if (!rows[i].errors)
            continue;
        if (failing++ == 0)
            tw_report_say(report, TW_STYLE_FAINT, "  Of those, these failed:\n");
        if (failing <= report->top)
            add_row(latency, &rows[i]);
    }
    tw_report_more(report, 2, failing);
}

static void add_table(struct latency *latency, enum table table)
{
    struct tw_report *report = &latency->report;
    uint32_t count;
    const struct row *rows = tables_rows(&latency->tables, table, &count);

    if (!rows)
        return;
    tw_report_heading(report, "%s%s", words[table].title,
                      table == IRQS && latency_is_filtered(latency)
                          ? " of the traced tasks (--all-tasks records the rest)"
                          : "");
    tw_report_table(report, words[table].columns);
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++)
        add_row(latency, &rows[i]);
    tw_report_more(report, 2, count);
    add_hidden_failures(latency, rows, count);
    tw_report_close(report);
}

static void add_tasks(struct tw_report *report, const struct task_list *tasks)
{
    uint32_t shown = tw_report_limit(report, tasks->all.count);
    bool has_unknown = false;

    for (uint32_t i = 0; i < shown; i++)
        has_unknown |= tasks->all.items[i]->times[DELAY_UNKNOWN] > 0;
    tw_report_heading(report, "Where each task's time went");
    tw_report_table(report,
                    has_unknown
                        ? "  >running\t>runnable\t>sleeping\t>blocked\t>unknown\t>worst wait\ttask"
                        : "  >running\t>runnable\t>sleeping\t>blocked\t>worst wait\ttask");
    for (uint32_t i = 0; i < shown; i++) {
        const struct delay_task *task = tasks->all.items[i];

        for (enum delay_state state = DELAY_RUNNING; state <= DELAY_BLOCKED; state++)
            add_duration(report, task->times[state]);
        if (has_unknown)
            add_duration(report, task->times[DELAY_UNKNOWN]);
        add_duration(report, delay_length(task->longest_wait));
        delay_print_task(report, task);
        tw_buffer_add_char(&report->out, '\n');
    }
    tw_report_more(report, 2, tasks->all.count);
    tw_report_close(report);
}

static void say_why_not(struct latency *latency)
{
    const struct question *question = &latency->question;
    const struct delay_task *task = question_task(question, &latency->delay);
    struct tw_report *report = &latency->report;

    delay_print_task(report, task);
    if (!task->source->has_switches)
        tw_report_say(report, TW_STYLE_PLAIN,
                      " cannot be followed: record sched_switch and sched_waking.\n");
    else if (!delay_task_is_followed(task))
        tw_report_say(report, TW_STYLE_PLAIN,
                      " is outside the trace's pid filter: record with --all-tasks.\n");
    else if (question->has_time)
        tw_report_say(report, TW_STYLE_PLAIN, " was running at %s, or is not in the trace then.\n",
                      describe_time(question->time_ns).text);
    else
        tw_report_say(report, TW_STYLE_PLAIN,
                      " has no stretch off the CPU that the trace shows whole.\n");
}

void print_text(struct latency *latency, const struct task_list *tasks)
{
    const struct delay_explanation *explanation = &latency->question.explanation;
    struct tw_report *report = &latency->report;

    if (latency->question.task) {
        if (explanation->task)
            print_why_text(report, &latency->delay, explanation);
        else
            say_why_not(latency);
        return;
    }
    if (!add_conclusions(latency, tasks) && !tasks->all.count) {
        tw_buffer_add_string(&report->out, "Nothing could be timed in ");
        tw_report_count(report, latency->events, "kernel event");
        tw_buffer_add_string(&report->out,
                             ".\nRecord sched_waking with sched_switch, raw_syscalls, block or irq "
                             "with --events,\nor use a tracer such as function_graph.\n");
    }
    if (explanation->task) {
        tw_buffer_add_char(&report->out, '\n');
        print_why_text(report, &latency->delay, explanation);
    }
    if (tasks->all.count)
        add_tasks(report, tasks);
    for (enum table table = 0; table < TABLE_COUNT; table++)
        add_table(latency, table);
}
