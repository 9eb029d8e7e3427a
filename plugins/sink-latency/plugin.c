/* sink-latency: where did each task's time go, and why did it wait? */
#include "pairs.h"
#include "print.h"

static const struct tw_option options[] = {
    TW_OPTION(STRING, "why", "TASK", NULL,
              "Explain the longest stretch in which the task with this name or pid did not run."),
    TW_OPTION(STRING, "at", "TIME", NULL,
              "With --why, explain the stretch at this time, in seconds on the trace's clock."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

/* What is recorded beside a command, and how it may come. */
static const char *const needed[] = {
    "ftrace:sched:sched_switch",
    "ftrace:sched:sched_waking",
    "ftrace:sched:sched_wakeup",
    "ftrace:sched:sched_wakeup_new",
    "ftrace:sched:sched_migrate_task",
    "ftrace:raw_syscalls:sys_enter",
    "ftrace:raw_syscalls:sys_exit",
    "ftrace:irq:irq_handler_entry",
    "ftrace:irq:irq_handler_exit",
    "ftrace:irq:softirq_entry",
    "ftrace:irq:softirq_exit",
    "ftrace:irq_vectors:local_timer_entry",
    "ftrace:irq_vectors:local_timer_exit",
    "ftrace:timer:hrtimer_expire_entry",
    "ftrace:block:block_bio_queue",
    "ftrace:block:block_rq_issue",
    "ftrace:block:block_rq_complete",
    TW_NEED_PACKS,
};

/* The fields of the most frequent events that play no part in timing them. */
static const char *const unused[] = {"fields.args", "fields.prio", "fields.prev_prio",
                                     "fields.next_prio"};

static int take_event(void *context, const struct tw_trace_event *event, enum delay_role role,
                      struct delay_task *task)
{
    struct latency *latency = context;

    latency->events++;
    if (role == DELAY_FUNCTION || role == DELAY_SAMPLE)
        return (role == DELAY_FUNCTION ? time_function : time_sample)(latency, event, task);
    if (!event->has_time)
        latency->untimed++;
    else if (role == DELAY_CALL_ENTRY || role == DELAY_CALL_EXIT)
        return pair_syscalls(latency, event, role == DELAY_CALL_ENTRY, task);
    else if (role == DELAY_IO_ISSUED || role == DELAY_IO_DONE)
        return pair_requests(latency, event, role == DELAY_IO_ISSUED, task);
    return 0;
}

static int take_interrupt(void *context, const struct tw_trace_event *exit,
                          const struct delay_interrupt *interrupt, const struct delay_task *task)
{
    struct latency *latency = context;
    struct tables *tables = &latency->tables;
    struct sample sample = sample_until(exit, task, (uint64_t)exit->time_ns - interrupt->start_ns);
    uint32_t name =
        tables_name(tables, tw_intern_get(&latency->delay.names, interrupt->name, NULL));

    if ((sample.row = tables_find_row(tables, IRQS, name, interrupt->number)))
        tables_row(tables, sample.row)->type = interrupt->type;
    return tables_count(tables, &sample);
}

static int take_wait(void *context, const struct delay_wait *wait)
{
    struct latency *latency = context;
    struct task *task = latency_task(latency, wait->task);

    if (!task || !wait->is_after_wakeup)
        return task ? 0 : -ENOMEM;
    if (!task->wakeup_row)
        task->wakeup_row = tables_add_row(&latency->tables, WAKEUPS, 0, wait->task->pid);
    return tables_count(&latency->tables,
                        &(struct sample){
                            .start_ns = wait->stretch.start_ns - wait->woken_early_ns,
                            .duration_ns = delay_length(wait->stretch) + wait->woken_early_ns,
                            .row = task->wakeup_row,
                            .task = wait->task->number,
                            .pid = wait->task->pid,
                            .cpu = wait->cpu,
                        });
}

static int answer_question(void *context)
{
    struct latency *latency = context;

    return question_answer(&latency->question, &latency->delay);
}

static void latency_destroy(void *instance)
{
    drop_requests(instance);
    latency_finish(instance);
    tw_report_destroy(instance);
}

static int latency_prepare(struct latency *latency, struct tw_host *host)
{
    static const struct delay_observer observer = {.event = take_event,
                                                   .interrupt = take_interrupt,
                                                   .wait = take_wait,
                                                   .forgetting = answer_question};
    bool failed = latency_init(latency) < 0 || pair_syscalls_init(latency) < 0 ||
                  tw_trace_event_skip_rest(host) < 0;

    latency->delay.observer = &observer;
    latency->delay.context = latency;
    for (size_t i = 0; i < TW_COUNT_OF(unused); i++)
        failed |= tw_sink_skip_field(host, unused[i]) < 0;
    for (size_t i = 0; i < TW_COUNT_OF(needed); i++)
        failed |= tw_sink_need(host, needed[i]) < 0;
    return failed ? tw_host_fail(host, -ENOMEM, "out of memory")
                  : question_init(&latency->question, host);
}

static int latency_create(struct tw_host *host, void **instance)
{
    int error = tw_report_create_streaming(host, sizeof(struct latency), instance);

    if (error == 0 && (error = latency_prepare(*instance, host)) < 0)
        latency_destroy(*instance);
    return error;
}

static int latency_write(void *instance, const struct tw_message *message)
{
    struct latency *latency = instance;

    latency->source = delay_source_get(&latency->delay, tw_message_source(message));
    if (!latency->source || delay_add(&latency->delay, message) < 0 ||
        (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE_END) &&
         time_worst_case(latency, message) < 0))
        return tw_report_out_of_memory(instance);
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS))
        latency_note_loss(latency);
    return tw_report_write_gaps(instance, message);
}

/* A pid filter hides most completions, and one that it shows may be that of a later request. */
static bool lacks_completions(const struct latency *latency)
{
    return latency_is_filtered(latency) &&
           latency->completed < latency->issued - latency->issued / 10;
}

static void drop_false_rows(struct latency *latency)
{
    bool drops_requests = lacks_completions(latency);

    for (uint32_t i = 0; i < latency->tables.rows.count; i++) {
        struct row *row = &latency->tables.rows.items[i];

        if (row->table == WAKEUPS
                ? !row->worst.task ||
                      !delay_task_is_followed(delay_task(&latency->delay, row->worst.task))
                : row->table == BLOCK && drops_requests)
            row->times.count = 0;
    }
}

static void add_caveats(struct latency *latency)
{
    struct tw_report *report = &latency->report;
    bool shows_tables = report->json || !latency->question.task;

    latency->delay.late_losses += latency->has_late_loss && !latency->delay.late_losses;
    tw_report_caveat(report, latency->untimed, "event", "without a time in seconds");
    tw_report_caveat(report, latency->discarded + latency->delay.left_out, "pair",
                     "of events left out, as the trace does not show what came between");
    tw_report_caveat(report, shows_tables && lacks_completions(latency) ? latency->issued : 0,
                     "disk request",
                     "not timed, as a pid filter hides interrupts (record with --all-tasks)");
    delay_add_caveats(&latency->delay, report, true);
    add_why_caveats(report, &latency->question.explanation);
    tw_report_caveat(report, latency->calls.untimed, "function call", "without a duration");
    tw_report_caveat(report, latency->without_self, "function call",
                     "with no entry in the trace, and so left out of self times");
}

static int compare_tasks(const void *left, const void *right)
{
    const struct delay_task *a = *(const struct delay_task *const *)left;
    const struct delay_task *b = *(const struct delay_task *const *)right;
    int order = TW_ARRAY_ORDER(delay_length(b->longest_wait), delay_length(a->longest_wait));

    return order ? order : TW_ARRAY_ORDER(a->number, b->number);
}

static int task_list_init(struct task_list *tasks, const struct delay *delay)
{
    for (uint32_t i = 0; i < delay->tasks.count; i++) {
        const struct delay_task *task = delay->tasks.items[i];

        if (task->history.phases.count && delay_task_is_followed(task) &&
            TW_ARRAY_ADD(&tasks->all, task) < 0)
            return -ENOMEM;
    }
    TW_ARRAY_SORT(&tasks->all, compare_tasks);
    return 0;
}

static int latency_answer(void *instance)
{
    struct latency *latency = instance;
    struct tw_report *report = &latency->report;

    if (latency_count_rest(latency) < 0 || delay_close(&latency->delay) < 0 ||
        answer_question(latency) < 0)
        return tw_report_out_of_memory(report);
    if (latency->question.task && !question_task(&latency->question, &latency->delay))
        return tw_host_fail(report->host, -ESRCH,
                            "no task in the trace has the pid or the last name '%s'; "
                            "without --why, latency lists the tasks",
                            latency->question.task);
    tw_report_begin(report, "latency");
    add_caveats(latency);
    drop_false_rows(latency);
    tables_sort(&latency->tables);

    struct task_list tasks = {0};
    int error = task_list_init(&tasks, &latency->delay);
    if (error == 0)
        (report->json ? print_json : print_text)(latency, &tasks);
    free((void *)tasks.all.items);
    return tw_report_end(report, error);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_ANY_THREAD,
        .name = "latency",
        .summary =
            "Say where each task's time went and why it waited; time calls, disks and interrupts.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = "warning,error,trace-event",
        .default_backend = "ftrace", /* the stops of ptrace would be timed as waits */
        .create = latency_create,
        .destroy = latency_destroy,
        .write = latency_write,
        .finish = latency_answer,
    };

    return index == 0 ? &plugin : NULL;
}
