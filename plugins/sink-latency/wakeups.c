/* The wait from a task's last wakeup event until it runs. */
#include "pairs.h"

/* The bits of prev_state that mean a sleep. The bit for preemption has always been above them. */
#define SLEEPING_STATES 0xff

__attribute__((always_inline)) static inline bool names_task(const struct tw_trace_event *event,
                                                             const char *field, int64_t *pid)
{
    return tw_trace_event_number(event, field, pid) && *pid > 0 && *pid <= INT32_MAX;
}

static int wake(struct latency *latency, const struct tw_trace_event *event, enum role role)
{
    int64_t pid, success = 1;

    /* Old kernels also trace a wakeup that found the task awake. */
    tw_trace_event_number(event, "success", &success);
    if (!success || !names_task(event, "pid", &pid))
        return 0;

    struct task *task = latency_task(latency, event->source, pid);
    if (!task)
        return -ENOMEM;
    task->wakeup = latency_start(latency, event);
    task->is_queued = role != WAKING;
    if (role == WAKEUP_NEW)
        *task = (struct task){.wakeup = task->wakeup, .is_queued = true};
    return 0;
}

static bool went_to_sleep(const struct tw_trace_event *event)
{
    const char *text = tw_trace_event_text(event, "prev_state");
    int64_t state;

    if (text && (*text < '0' || *text > '9'))
        return *text != 'R';
    return tw_trace_event_number(event, "prev_state", &state) && (state & SLEEPING_STATES);
}

/*
 * A task that is woken while it still runs has not waited. But sched_waking may come just before
 * the task falls asleep, and then it does begin a wait.
 */
static void switch_out(struct latency *latency, const struct tw_trace_event *event, int32_t pid)
{
    struct task *task = states_find(&latency->tasks, event->source, pid, 0);

    if (task && task->wakeup.period && (task->is_queued || !went_to_sleep(event)))
        task->wakeup.period = 0;
}

static int switch_in(struct latency *latency, const struct tw_trace_event *event, int32_t pid)
{
    struct task *task = states_find(&latency->tasks, event->source, pid, 0);
    struct sample sample;

    if (!task || !latency_end(latency, &task->wakeup, event, &sample))
        return 0;
    if (!task->wakeup_row &&
        !(task->wakeup_row = tables_add_row(&latency->tables, WAKEUPS, 0, pid)))
        return -ENOMEM;
    sample.row = task->wakeup_row;
    sample.pid = pid;

    struct row *row = tables_row(&latency->tables, sample.row);
    row->name = sample.comm =
        tables_name_again(&latency->tables, tw_trace_event_text(event, "next_comm"), row->name);
    return latency_count_later(latency, &sample);
}

int pair_wakeups(struct latency *latency, const struct tw_trace_event *event, enum role role)
{
    int64_t pid;

    if (role != SWITCH)
        return wake(latency, event, role);
    if (names_task(event, "prev_pid", &pid))
        switch_out(latency, event, pid);
    return names_task(event, "next_pid", &pid) ? switch_in(latency, event, pid) : 0;
}
