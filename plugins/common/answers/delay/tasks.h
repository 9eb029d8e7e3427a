/* The tasks and CPUs of a kernel trace, and what the scheduler's events have shown of them. */
#ifndef DELAY_TASKS_H
#define DELAY_TASKS_H

#include "history.h"
#include "roles.h"

#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>
#include <tracewire/sdk/base/source_clock.h>
#include <tracewire/sdk/kernel/trace_event.h>

#define DELAY_MAX_CPUS 8192

/*
 * A pid filter keeps a switch or a wakeup if either of its two tasks passes. A task that does not
 * pass is thus seen now and then, and what lies between cannot be timed. Later values overrule.
 */
enum delay_proof {
    DELAY_UNPROVEN,
    DELAY_INHERITED, /* a task that passes made it */
    DELAY_HAS_HOLES, /* it came to a CPU, or left one, unseen */
    DELAY_PASSES,
};

/* What ended a sleep, as a phase holds it. */
struct delay_waker {
    enum delay_cause cause;
    uint32_t other;
};

struct delay_task {
    struct delay_history history;
    struct delay_source *source;
    const char *comm; /* the last that it had; NULL if the trace does not say */
    uint32_t number;  /* from 1, in order of appearance */
    int32_t pid;
    enum delay_proof proof;
    bool has_ended;

    /* What it would be waiting for if it slept now: by its system call, and by what it began. */
    enum delay_cause call_awaits;
    bool began_io;
    bool is_waking; /* sched_waking has come, and sched_wakeup has not */
    int64_t waking_ns;
    struct delay_waker waker;

    /* These grow as phases are settled. */
    uint64_t times[DELAY_ENDED];
    uint64_t interrupted_ns; /* the part of its running time that went to interrupts */
    struct delay_stretch longest_wait, longest_absence;
    int16_t longest_wait_cpu;
    struct delay_settling {
        int64_t absent_since, runnable_since;
        uint32_t stack, woken_early_ns;
        bool is_absent, is_runnable, is_preempted, has_gap, wait_has_gap;
    } settling;
};

/* An interrupt of one type never interrupts another of that type. The outermost comes first. */
enum delay_interrupt_type { DELAY_SOFT_IRQ, DELAY_HARD_IRQ, DELAY_VECTOR, DELAY_IPI, DELAY_TYPES };

struct delay_interrupt {
    int64_t start_ns;
    const char *type; /* "irq", "softirq", "vector" or "ipi"; NULL if none is under way */
    uint32_t name;
    int32_t number; /* -1 if it has none */
};

struct delay_cpu {
    struct delay_history history, interrupts;
    struct delay_source *source;
    struct delay_task *current; /* NULL if it is idle, or that is not known */
    int32_t current_pid;        /* -1 if it is not known */
    int32_t previous_pid;       /* a switch's last few events still have that one */
    int16_t number;
    bool has_switched, is_in_gap;
    bool saw_stranger; /* since its last switch, a task ran that no switch brought */
    int64_t last_ns;
    uint64_t busy_ns;

    struct delay_interrupt under_way[DELAY_TYPES];
    enum delay_cause served; /* what the current interrupt has been seen to do */
    int64_t served_ns;
    struct delay_stretch burst; /* of interrupts that left the current task hardly any time */
};

struct delay_source {
    TW_ARRAY(struct delay_cpu *) cpus; /* by number; NULL for one that has had no event */
    struct tw_idmap by_pid;
    struct delay_gaps gaps;
    struct tw_source_clock clock;
    uint32_t cpus_in_gap;
    int64_t first_ns; /* of its first wakeup or switch */
    int64_t last_ns;
    int64_t refilled_ns; /* when a timer last gave throttled tasks new time */
    int64_t settle_until, settled_until;
    bool has_switches, has_wakeups, has_waking, has_timers;
    bool lost_start;
    bool states_filter, is_filtered;
};

/* A wait for a CPU that the trace shows whole. */
struct delay_wait {
    struct delay_task *task;
    struct delay_stretch stretch;
    int16_t cpu;
    bool is_after_wakeup;
    uint32_t woken_early_ns; /* how long before the wait that was, while the task still ran */
};

/* Each may be NULL. They return 0 or -ENOMEM. */
struct delay_observer {
    /* Every event, after it has had its effect. `task` is the one that caused it, or NULL. */
    int (*event)(void *context, const struct tw_trace_event *event, enum delay_role role,
                 struct delay_task *task);
    int (*interrupt)(void *context, const struct tw_trace_event *exit,
                     const struct delay_interrupt *interrupt, const struct delay_task *task);

    /* These come late, when a loss can no longer take them back, but before a filter is known. */
    int (*wait)(void *context, const struct delay_wait *wait);
    int (*absence)(void *context, const struct delay_task *task, uint64_t ns, uint32_t stack);

    /* The older phases are about to be forgotten. */
    int (*forgetting)(void *context);
};

/* All zeros but the first two has seen nothing. */
struct delay {
    const struct delay_observer *observer;
    void *context;

    TW_ARRAY(struct delay_task *) tasks;
    struct tw_idmap sources;
    struct tw_intern names;

    uint64_t phases;      /* in all histories */
    uint64_t phase_floor; /* how many were left when some were last forgotten */
    bool is_nearly_full;

    uint64_t left_out;    /* waits that the trace does not show whole */
    uint64_t late_losses; /* that began in time that was settled already */
    bool out_of_memory;
};

static inline struct delay_task *delay_task(const struct delay *delay, uint32_t number)
{
    return number ? delay->tasks.items[number - 1] : NULL;
}

/* Whether the trace has all of a task's switches. Otherwise none of its figures is true. */
static inline bool delay_task_is_followed(const struct delay_task *task)
{
    return task->source->has_switches &&
           (!task->source->is_filtered || task->proof == DELAY_PASSES ||
            task->proof == DELAY_INHERITED);
}

static inline void delay_task_prove(struct delay_task *task, enum delay_proof proof)
{
    if (task && task->proof < proof)
        task->proof = proof;
}

/* NULL if the CPU has had no event. */
static inline struct delay_cpu *delay_cpu(const struct delay_source *source, int32_t number)
{
    return (uint32_t)number < source->cpus.count ? source->cpus.items[number] : NULL;
}

/* These find or make one. They return NULL for a number that is none, or set out_of_memory. */
struct delay_source *delay_source_get(struct delay *delay, uint32_t number);
struct delay_cpu *delay_cpu_get(struct delay *delay, struct delay_source *source, int32_t number);
struct delay_task *delay_task_get(struct delay *delay, struct delay_source *source, int64_t pid);

/* Takes NULL for either. */
void delay_task_name(struct delay *delay, struct delay_task *task, const char *comm);

/* Starts a phase. If it is earlier than the last one, that becomes unknown. */
static inline void delay_push(struct delay *delay, struct delay_history *history,
                              struct delay_phase phase)
{
    struct delay_phase *last = delay_last_phase(history);

    if (last && phase.start_ns < last->start_ns) {
        last->state = DELAY_UNKNOWN;
        phase.start_ns = last->start_ns;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items */
    delay->out_of_memory |= TW_ARRAY_ADD(&history->phases, phase) < 0;
    delay->phases++;
}

void delay_finish(struct delay *delay);

#endif
