#include "scheduler.h"

#include "interrupts.h"

#include <tracewire/sdk/base/clock.h>

#include <sys/param.h>

/* The bits of prev_state since Linux 4.14. The bit for preemption has always been above them. */
#define STATE_BITS          0xff
#define STATE_UNINTERRUPTED 0x02
#define STATE_DEAD          0x30
#define STATE_NO_LOAD       0x400 /* before 4.14, an idle kernel thread */

/* Two instances in one file may both have recorded an event, this far apart at most. */
#define LONGEST_REPEAT (20 * TW_MICROSECOND)

static bool is_asleep(const struct delay_phase *phase)
{
    return phase && (phase->state == DELAY_SLEEPING || phase->state == DELAY_BLOCKED);
}

/* What the task did since its last event is unknown. That it got a CPU then stays true. */
static void doubt(struct delay *delay, struct delay_task *task)
{
    struct delay_phase *last = task ? delay_last_phase(&task->history) : NULL;

    if (last && last->state == DELAY_RUNNING)
        delay_push(delay, &task->history, (struct delay_phase){.start_ns = last->start_ns});
    else if (last)
        last->state = DELAY_UNKNOWN;
}

static bool is_repeat(const struct delay_phase *last, const struct tw_trace_event *event)
{
    return last &&
           delay_length((struct delay_stretch){last->start_ns, event->time_ns}) <= LONGEST_REPEAT;
}

static void note_scheduling(struct delay_source *source, const struct tw_trace_event *event)
{
    source->first_ns = MIN(source->first_ns, event->time_ns);
}

static void take_cpu(struct delay *delay, struct delay_cpu *cpu, struct delay_task *task,
                     struct delay_phase phase)
{
    cpu->current = task;
    cpu->current_pid = task ? task->pid : 0;
    phase.state = DELAY_RUNNING;
    phase.cpu = cpu->number;
    if (task)
        delay_push(delay, &task->history, phase);
    phase.other = task ? task->number : 0;
    delay_push(delay, &cpu->history, phase);
}

/* The CPU's task as far as it is known there, which it has not been seen to leave for another. */
static struct delay_phase *running_phase(const struct delay_cpu *cpu)
{
    struct delay_phase *last = cpu->current ? delay_last_phase(&cpu->current->history) : NULL;

    return last && last->state == DELAY_RUNNING && last->cpu == cpu->number ? last : NULL;
}

/* Whoever handed the CPU to a task with holes must have passed the filter. */
static void note_departure(struct delay *delay, struct delay_cpu *cpu)
{
    struct delay_phase *held = delay_last_phase(&cpu->history);

    if (running_phase(cpu))
        doubt(delay, cpu->current);
    if (held)
        held->is_broken = true;
    if (cpu->current && cpu->previous_pid > 0)
        delay_task_prove(tw_idmap_get_ptr(&cpu->source->by_pid, cpu->previous_pid), DELAY_PASSES);
    delay_task_prove(cpu->current, DELAY_HAS_HOLES);
}

void delay_add_stranger(struct delay *delay, struct delay_cpu *cpu, struct delay_task *task,
                        int64_t time_ns)
{
    const struct delay_source *source = cpu->source;
    struct delay_phase phase = {.start_ns = time_ns};

    doubt(delay, task);
    if (cpu->current_pid >= 0) {
        note_departure(delay, cpu);
        delay_interrupts_drop(cpu);
        cpu->saw_stranger |= cpu->has_switched;
        delay_task_prove(task, DELAY_HAS_HOLES);
    } else if ((!task || !task->history.phases.count) && !cpu->history.phases.count &&
               !source->gaps.list.count) {
        /* With no switch on its CPU so far, it has been there all along. */
        phase =
            (struct delay_phase){.start_ns = MIN(source->first_ns, time_ns), .is_assumed = true};
    }
    cpu->previous_pid = -1;
    take_cpu(delay, cpu, task, phase);
}

void delay_lose_cpu(struct delay *delay, struct delay_cpu *cpu)
{
    struct delay_phase unknown = {.start_ns = cpu->last_ns};

    if (running_phase(cpu))
        delay_push(delay, &cpu->current->history, unknown);
    if (cpu->current_pid >= 0)
        delay_push(delay, &cpu->history, unknown);
    cpu->current = NULL;
    cpu->current_pid = cpu->previous_pid = -1;
    cpu->has_switched = cpu->saw_stranger = false;
    delay_interrupts_drop(cpu);
}

static enum delay_state state_after(const struct tw_trace_event *event)
{
    const char *text = tw_trace_event_text(event, "prev_state");
    int64_t bits;

    if (text && (*text < '0' || *text > '9'))
        return *text == 'R'                         ? DELAY_RUNNABLE
               : *text == 'D' && !strchr(text, 'N') ? DELAY_BLOCKED
               : *text && strchr("XZx", *text)      ? DELAY_ENDED
                                                    : DELAY_SLEEPING;
    if (!tw_trace_event_number(event, "prev_state", &bits))
        return DELAY_UNKNOWN;
    if (bits & STATE_UNINTERRUPTED)
        return bits & STATE_NO_LOAD ? DELAY_SLEEPING : DELAY_BLOCKED;
    return bits & STATE_DEAD ? DELAY_ENDED : bits & STATE_BITS ? DELAY_SLEEPING : DELAY_RUNNABLE;
}

static void switch_out(struct delay *delay, const struct delay_cpu *cpu, struct delay_task *task,
                       const struct tw_trace_event *event)
{
    struct delay_phase phase = {
        .start_ns = event->time_ns, .cpu = cpu->number, .state = state_after(event)};

    phase.is_preempted = phase.state == DELAY_RUNNABLE;
    phase.awaits_disk =
        phase.state == DELAY_BLOCKED && (task->began_io || task->call_awaits == DELAY_CAUSE_DISK);
    task->began_io &= phase.is_preempted;
    task->has_ended = phase.state == DELAY_ENDED;
    /* A waker can be quicker than the sleeper, and then its sched_waking still counts. */
    task->is_waking &= is_asleep(&phase);
    if (!running_phase(cpu))
        doubt(delay, task);
    delay_push(delay, &task->history, phase);
}

/* A timer that refills throttled tasks came just before an idle CPU at last took this one. */
static bool was_throttled(const struct delay_cpu *cpu, const struct delay_phase *wait, int64_t now)
{
    int64_t refilled_ns = cpu->source->refilled_ns;

    return cpu->current_pid == 0 && refilled_ns > wait->start_ns &&
           delay_length((struct delay_stretch){wait->start_ns, refilled_ns}) > TW_MILLISECOND &&
           delay_length((struct delay_stretch){refilled_ns, now}) < TW_MILLISECOND;
}

static void end_absence(struct delay *delay, const struct delay_cpu *cpu, struct delay_task *task,
                        int64_t now)
{
    struct delay_phase *last = delay_last_phase(&task->history);

    if (is_asleep(last) && task->is_waking)
        *last = (struct delay_phase){
            .start_ns = last->start_ns,
            .other = MIN((uint64_t)last->start_ns - task->waking_ns, UINT32_MAX),
            .cpu = cpu->number,
            .state = DELAY_RUNNABLE};
    else if (last &&
             (last->state == DELAY_RUNNING || (is_asleep(last) && cpu->source->has_wakeups)))
        doubt(delay, task);
    else if (last && last->state == DELAY_RUNNABLE && was_throttled(cpu, last, now))
        last->cause = DELAY_CAUSE_THROTTLED;
    task->is_waking = false;
}

static void prove_by_partner(struct delay_task *task, const struct delay_task *partner)
{
    if (!partner || partner->proof == DELAY_HAS_HOLES)
        delay_task_prove(task, DELAY_PASSES);
}

struct delay_task *delay_add_switch(struct delay *delay, struct delay_cpu *cpu,
                                    const struct tw_trace_event *event)
{
    struct delay_source *source = cpu->source;
    int64_t prev_pid, next_pid;

    if (!tw_trace_event_number(event, "prev_pid", &prev_pid) ||
        !tw_trace_event_number(event, "next_pid", &next_pid) || prev_pid == next_pid ||
        (prev_pid == cpu->previous_pid && next_pid == cpu->current_pid &&
         is_repeat(delay_last_phase(&cpu->history), event)))
        return NULL;
    note_scheduling(source, event);
    source->has_switches = true;
    if (prev_pid != cpu->current_pid)
        delay_add_stranger(delay, cpu, delay_task_get(delay, source, prev_pid), event->time_ns);
    source->is_filtered |= cpu->saw_stranger;

    struct delay_task *prev = cpu->current, *next = delay_task_get(delay, source, next_pid);
    delay_task_name(delay, prev, tw_trace_event_text(event, "prev_comm"));
    delay_task_name(delay, next, tw_trace_event_text(event, "next_comm"));
    prove_by_partner(next, prev);
    prove_by_partner(prev, next);
    if (prev)
        switch_out(delay, cpu, prev, event);
    if (next)
        end_absence(delay, cpu, next, event->time_ns);
    cpu->previous_pid = cpu->current_pid;
    cpu->has_switched = true;
    delay_interrupts_drop(cpu);
    take_cpu(delay, cpu, next, (struct delay_phase){.start_ns = event->time_ns});
    return prev;
}

static int16_t cpu_in(const struct tw_trace_event *event, const char *field)
{
    int64_t number;

    return tw_trace_event_number(event, field, &number) && number >= 0 && number < DELAY_MAX_CPUS
               ? (int16_t)number
               : -1;
}

/* Makes the task's last phase a sleep that this wakeup ends. Returns false if it is not asleep. */
static bool find_sleep(struct delay *delay, struct delay_task *task, int64_t now)
{
    struct delay_phase *last = delay_last_phase(&task->history);

    if (is_asleep(last))
        return true;
    /* It can be preempted on its way to sleep, and be woken before it gets there. */
    if (last && (last->state == DELAY_RUNNING || last->is_preempted) &&
        delay_known_until(&task->source->gaps, (struct delay_stretch){last->start_ns, now}) == now)
        return false;
    doubt(delay, task);
    delay_push(delay, &task->history,
               (struct delay_phase){.start_ns = now,
                                    .state = DELAY_SLEEPING,
                                    .is_assumed = task->history.phases.count == 0});
    return !delay->out_of_memory;
}

/* The wait for a CPU starts at sched_wakeup, so the time since sched_waking was still sleep. */
static bool finish_waking(struct delay *delay, struct delay_task *task, struct delay_phase woken)
{
    struct delay_phase *last = delay_last_phase(&task->history);

    if (!last || last->state != DELAY_RUNNABLE || task->history.phases.count < 2)
        return false;
    last->state = is_asleep(last - 1) ? last[-1].state : DELAY_SLEEPING;
    last->cause = DELAY_CAUSE_CPU;
    last->cpu = woken.cpu;
    delay_push(delay, &task->history, woken);
    return true;
}

/* A new task has the pid of one whose end was not seen. */
static struct delay_task *replace_task(struct delay *delay, struct delay_task *task)
{
    const struct delay_phase *last = delay_last_phase(&task->history);
    struct delay_cpu *cpu = delay_cpu(task->source, last->cpu);

    if (cpu && cpu->current == task)
        delay_lose_cpu(delay, cpu);
    doubt(delay, task);
    last = delay_last_phase(&task->history);
    delay_push(delay, &task->history,
               (struct delay_phase){.start_ns = last->start_ns, .state = DELAY_ENDED});
    task->has_ended = true;
    return delay_task_get(delay, task->source, task->pid);
}

/* NULL if the event changes nothing. */
static struct delay_task *find_woken(struct delay *delay, struct delay_source *source,
                                     const struct tw_trace_event *event, enum delay_role role)
{
    int64_t pid = 0, success = 1;

    /* Old kernels also trace a wakeup that found the task awake. */
    tw_trace_event_number(event, "success", &success);
    tw_trace_event_number(event, "pid", &pid);

    struct delay_task *woken = success ? delay_task_get(delay, source, pid) : NULL;
    const struct delay_phase *last = woken ? delay_last_phase(&woken->history) : NULL;
    if (last && last->state == DELAY_RUNNABLE && woken->is_waking == (role == DELAY_WAKING) &&
        is_repeat(last, event))
        return NULL;
    if (last && role == DELAY_WAKEUP_NEW)
        woken = replace_task(delay, woken);
    if (woken && !woken->comm)
        delay_task_name(delay, woken, tw_trace_event_text(event, "comm"));
    return woken;
}

void delay_add_wakeup(struct delay *delay, struct delay_cpu *cpu,
                      const struct tw_trace_event *event, enum delay_role role,
                      const struct delay_task *task)
{
    struct delay_source *source = cpu->source;
    struct delay_task *woken = find_woken(delay, source, event, role);
    struct delay_phase runnable = {
        .start_ns = event->time_ns, .cpu = cpu_in(event, "target_cpu"), .state = DELAY_RUNNABLE};

    if (!woken)
        return;
    note_scheduling(source, event);
    source->has_wakeups |= role != DELAY_WAKEUP_NEW;
    source->has_waking |= role == DELAY_WAKING;
    if (role == DELAY_WAKEUP_NEW && source->states_filter && task &&
        (task->proof == DELAY_PASSES || task->proof == DELAY_INHERITED))
        delay_task_prove(woken, DELAY_INHERITED);

    bool completes = role == DELAY_WAKEUP && woken->is_waking;
    woken->is_waking = role == DELAY_WAKING;
    woken->waking_ns = event->time_ns;
    if (completes && finish_waking(delay, woken, runnable))
        return;
    if (!completes)
        woken->waker = delay_waker_of(delay, cpu, event, role, task, woken);
    if (!find_sleep(delay, woken, event->time_ns)) {
        woken->is_waking &=
            !delay->out_of_memory && !delay_last_phase(&woken->history)->is_preempted;
        return;
    }
    delay_last_phase(&woken->history)->cause = woken->waker.cause;
    delay_last_phase(&woken->history)->other = woken->waker.other;
    delay_push(delay, &woken->history, runnable);
}

void delay_add_migration(struct delay *delay, struct delay_cpu *cpu,
                         const struct tw_trace_event *event)
{
    int64_t pid = 0;

    tw_trace_event_number(event, "pid", &pid);

    struct delay_task *task = tw_idmap_get_ptr(&cpu->source->by_pid, pid);
    struct delay_phase *last = task ? delay_last_phase(&task->history) : NULL;
    if (!last || last->state != DELAY_RUNNABLE)
        return;

    struct delay_phase moved = *last;
    moved.start_ns = event->time_ns;
    moved.cpu = cpu_in(event, "dest_cpu");
    if (task->is_waking)
        last->cpu = moved.cpu;
    else
        delay_push(delay, &task->history, moved);
}

void delay_add_stack(struct delay_task *task, const struct tw_trace_event *event)
{
    struct delay_phase *last = delay_last_phase(&task->history);
    const char *function;

    for (const struct tw_value *frame = tw_value_first(tw_value_get(event->fields, "caller"));
         last && frame; frame = tw_value_next(frame)) {
        if (tw_value_bytes(frame, &function, NULL) != TW_OK)
            continue;
        if (last->state == DELAY_BLOCKED &&
            (strstr(function, "io_schedule") || strstr(function, "jbd2_log_wait_commit")))
            last->awaits_disk = true;
    }
}
