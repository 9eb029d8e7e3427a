#include "delay.h"

#include "interrupts.h"
#include "scheduler.h"
#include "settle.h"

#include <tracewire/sdk/source.h>

#define KEPT_ROLES 32

static void add_gap(struct delay *delay, struct delay_source *source, struct delay_stretch gap)
{
    delay->late_losses += gap.start_ns < source->settled_until;
    delay->out_of_memory |= delay_gaps_add(&source->gaps, gap) < 0;
}

/* A CPU's loss began after its last record, and goes on until its next. */
static void add_loss(struct delay *delay, struct delay_source *source,
                     const struct tw_message *loss)
{
    int64_t number = -1;

    tw_value_int(tw_message_get(loss, TW_FIELD_CPU), &number);

    struct delay_cpu *cpu = number <= INT32_MAX ? delay_cpu_get(delay, source, number) : NULL;
    if (cpu) {
        add_gap(delay, source, (struct delay_stretch){cpu->last_ns, INT64_MAX});
        source->cpus_in_gap += !cpu->is_in_gap;
        cpu->is_in_gap = true;
        delay_lose_cpu(delay, cpu);
        return;
    }
    source->lost_start |= source->last_ns == INT64_MIN;
    if (source->last_ns < INT64_MAX)
        add_gap(delay, source, (struct delay_stretch){source->last_ns, source->last_ns + 1});
    for (uint32_t i = 0; i < source->cpus.count; i++) {
        if (source->cpus.items[i])
            delay_lose_cpu(delay, source->cpus.items[i]);
    }
}

/* For a CPU's first event, and its first after a loss. */
static struct delay_cpu *resume_cpu(struct delay *delay, struct delay_source *source,
                                    const struct tw_trace_event *event)
{
    struct delay_cpu *cpu = delay_cpu_get(delay, source, event->cpu);
    struct delay_gaps *gaps = &source->gaps;

    if (!cpu)
        return NULL;
    if (cpu->is_in_gap && --source->cpus_in_gap == 0 && gaps->list.count)
        gaps->list.items[gaps->list.count - 1].end_ns = event->time_ns;
    if (source->lost_start && cpu->last_ns == INT64_MIN)
        add_gap(delay, source, (struct delay_stretch){INT64_MIN, event->time_ns});
    cpu->is_in_gap = false;
    return cpu;
}

/* A switch is believed before an event's header, unless the task that it brought may have left. */
static bool shows_stranger(const struct delay_cpu *cpu, int32_t pid)
{
    if (pid < 0 || pid == cpu->current_pid || !cpu->source->has_switches)
        return false;
    return !cpu->current || pid == 0 || !delay_task_is_followed(cpu->current);
}

static struct delay_task *find_actor(struct delay *delay, struct delay_cpu *cpu,
                                     const struct tw_trace_event *event, enum delay_role role)
{
    struct delay_task *task = cpu->current;

    if (event->pid == cpu->previous_pid && role < DELAY_WAKING)
        return tw_idmap_get_ptr(&cpu->source->by_pid, event->pid);
    if (event->pid != cpu->current_pid)
        task = delay_task_get(delay, cpu->source, event->pid);
    if (role >= DELAY_WAKING && shows_stranger(cpu, event->pid))
        delay_add_stranger(delay, cpu, task, event->time_ns);
    delay_task_name(delay, task, tw_trace_event_comm(event));
    return task;
}

/* Returns the task that caused it. */
static struct delay_task *follow(struct delay *delay, struct delay_cpu *cpu,
                                 const struct tw_trace_event *event, enum delay_role role)
{
    if (role == DELAY_SWITCH)
        return delay_add_switch(delay, cpu, event);
    if (role >= DELAY_ENTRY && !delay_is_interrupt(event))
        role = DELAY_NO_ROLE;

    struct delay_task *task = find_actor(delay, cpu, event, role);
    if (role >= DELAY_OWN_EVENT)
        delay_task_prove(task, DELAY_PASSES);
    if (role == DELAY_CALL_ENTRY && task)
        task->began_io = false;
    else if (role >= DELAY_WAKING && role <= DELAY_WAKEUP_NEW)
        delay_add_wakeup(delay, cpu, event, role, task);
    else if (role >= DELAY_ENTRY)
        delay_interrupt_add(delay, cpu, event, role, task);
    else if (role == DELAY_IO_DONE || role == DELAY_TIMER_FIRED)
        delay_interrupt_serves(cpu, event, role);
    else if ((role == DELAY_IO_QUEUED || role == DELAY_IO_ISSUED) && task)
        task->began_io = true;
    else if (role == DELAY_MIGRATION)
        delay_add_migration(delay, cpu, event);
    else if (role == DELAY_STACK && task && event->pid == cpu->previous_pid)
        delay_add_stack(task, event);
    return task;
}

static int add_event(struct delay *delay, struct delay_source *source,
                     const struct tw_trace_event *event, enum delay_role role)
{
    struct delay_cpu *cpu = event->has_time ? delay_cpu(source, event->cpu) : NULL;
    struct delay_task *task;

    if (event->has_time && (!cpu || cpu->is_in_gap))
        cpu = resume_cpu(delay, source, event);
    if (cpu) {
        task = follow(delay, cpu, event, role);
        cpu->last_ns = event->time_ns;
        source->last_ns = event->time_ns > source->last_ns ? event->time_ns : source->last_ns;
    } else {
        task = delay_task_get(delay, source, event->pid);
        delay_task_name(delay, task, tw_trace_event_comm(event));
    }
    return delay->observer->event ? delay->observer->event(delay->context, event, role, task) : 0;
}

static int add_events(struct delay *delay, struct delay_source *source,
                      const struct tw_message *message)
{
    struct tw_trace_events events = tw_trace_events_of(message);
    const struct tw_trace_event *event = &events.current;

    /* In a pack, the events of one name share its text. */
    struct known {
        const char *name;
        enum delay_role role;
    } roles[KEPT_ROLES] = {0};

    while (tw_trace_events_next(&events)) {
        struct known *known = &roles[(uintptr_t)event->name % KEPT_ROLES];

        if (known->name != event->name)
            *known = (struct known){event->name, delay_role_of(event->name)};
        if (add_event(delay, source, event, known->role) < 0)
            return -ENOMEM;
    }
    delay_make_room(delay);
    return 0;
}

int delay_add(struct delay *delay, const struct tw_message *message)
{
    bool is_event = tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE);

    if (!is_event && tw_message_class(message) != TW_CLASS_STREAM)
        return 0;

    struct delay_source *source = delay_source_get(delay, tw_message_source(message));
    if (!source || (is_event && add_events(delay, source, message) < 0))
        return -ENOMEM;
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS)) {
        add_loss(delay, source, message);
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE)) {
        source->clock = tw_source_clock_of(message);
        source->states_filter = tw_message_get(message, TW_TRACE_PID_FILTER) != NULL;
        source->is_filtered |= source->states_filter;
    }
    return delay->out_of_memory ? -ENOMEM : 0;
}

int delay_close(struct delay *delay)
{
    delay_settle_all(delay);
    return delay->out_of_memory ? -ENOMEM : 0;
}

void delay_add_caveats(const struct delay *delay, struct tw_report *report, bool shows_sleep)
{
    uint64_t unfollowed = 0, without_wakeups = 0;

    for (uint32_t i = 0; i < delay->tasks.count; i++) {
        const struct delay_task *task = delay->tasks.items[i];
        const struct delay_source *source = task->source;

        /* Whoever set a filter expects other tasks to be left out. */
        unfollowed += source->has_switches && !source->states_filter &&
                      task->history.phases.count && !delay_task_is_followed(task);
        without_wakeups += !source->has_wakeups && delay_task_is_followed(task) &&
                           (task->times[DELAY_SLEEPING] || task->times[DELAY_BLOCKED]);
    }
    tw_report_caveat(report, unfollowed, "task",
                     "left out, as the trace has only some of the switches, as under a pid filter");
    tw_report_caveat(report, shows_sleep ? without_wakeups : 0, "task",
                     "whose sleep includes the wait for a CPU after it (record sched_waking)");
    tw_report_caveat(report, delay->late_losses, "loss",
                     "known too late to leave out all that other CPUs did meanwhile");
}

void delay_print_task(struct tw_report *report, const struct delay_task *task)
{
    const char *comm = task->comm ? task->comm : "<...>";

    tw_report_traced(report, comm, strlen(comm));
    tw_report_say(report, TW_STYLE_PLAIN, "-%d", task->pid);
}

void delay_json_times(struct tw_buffer *out, const uint64_t *times)
{
    tw_json_write_uint(out, "running_ns", times[DELAY_RUNNING]);
    tw_json_write_uint(out, "runnable_ns", times[DELAY_RUNNABLE]);
    tw_json_write_uint(out, "sleeping_ns", times[DELAY_SLEEPING]);
    tw_json_write_uint(out, "blocked_ns", times[DELAY_BLOCKED]);
    tw_json_write_uint(out, "unknown_ns", times[DELAY_UNKNOWN]);
}

struct delay_stretch delay_task_life(const struct delay_task *task)
{
    const struct delay_phase *last = delay_last_phase(&task->history);
    uint64_t end_ns = last ? last->start_ns : 0, start_ns = end_ns;

    for (enum delay_state state = 0; state < DELAY_ENDED; state++)
        start_ns -= task->times[state];
    return (struct delay_stretch){(int64_t)start_ns, (int64_t)end_ns};
}

bool delay_times_within(const struct delay_task *task, struct delay_stretch stretch,
                        uint64_t *times)
{
    const struct delay_history *history = &task->history;

    if (history->has_forgotten && history->phases.items[0].start_ns > stretch.start_ns)
        return false;
    for (uint32_t i = delay_phase_at(history, stretch.start_ns);
         i + 1 < history->phases.count && history->phases.items[i].start_ns < stretch.end_ns; i++) {
        const struct delay_phase *phase = &history->phases.items[i];
        struct delay_stretch part = delay_phase_within(history, i, stretch);
        struct delay_stretch known = {part.start_ns, delay_phase_known_until(task, phase, part)};

        if (phase->state == DELAY_ENDED)
            break;
        times[phase->state] += delay_length(known);
        times[DELAY_UNKNOWN] += delay_length(part) - delay_length(known);
    }
    return true;
}

void delay_note_timeout(struct delay_task *task, int64_t entered_ns)
{
    struct delay_phase *phases = task->history.phases.items;

    for (uint32_t i = task->history.phases.count; i-- > 0 && phases[i].start_ns >= entered_ns;) {
        if (phases[i].state != DELAY_SLEEPING || phases[i].cause == DELAY_CAUSE_CPU)
            continue;
        if (phases[i].cause == DELAY_CAUSE_IRQ || phases[i].cause == DELAY_CAUSE_UNKNOWN)
            phases[i].cause = DELAY_CAUSE_TIMER;
        return;
    }
}
