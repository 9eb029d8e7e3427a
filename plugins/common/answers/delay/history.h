/* What a task or a CPU did, one phase after another, and the gaps in which that is not known. */
#ifndef DELAY_HISTORY_H
#define DELAY_HISTORY_H

#include <tracewire/sdk/base/array.h>

enum delay_state {
    DELAY_UNKNOWN,
    DELAY_RUNNING,
    DELAY_RUNNABLE,
    DELAY_SLEEPING,
    DELAY_BLOCKED,
    DELAY_ENDED, /* the task, or the trace */
};

enum delay_cause {
    DELAY_CAUSE_UNKNOWN,
    DELAY_CAUSE_CPU,
    DELAY_CAUSE_WORK,
    DELAY_CAUSE_IRQ,
    DELAY_CAUSE_TIMER,
    DELAY_CAUSE_DISK,
    DELAY_CAUSE_NETWORK,
    DELAY_CAUSE_THROTTLED,
};

/*
 * It lasts until the next one starts. What `other` and `cause` hold depends on the history:
 *
 *   A task that runs      `other` is the stack at which it stopped, if the caller keeps stacks.
 *   A runnable task       `cause` is THROTTLED if an event showed that, and `other` is how many
 *                         nanoseconds before it left the CPU it was woken.
 *   A task that waits     `cause` is what ended the wait: WORK, with the waker in `other`; an
 *                         interrupt's, with its name in `other`; or CPU while it is being woken.
 *   A CPU                 `other` is the task that runs, or 0 for none.
 *   A CPU's interrupts    `other` is the name of the handler that runs, or 0 for none.
 */
struct delay_phase {
    int64_t start_ns;
    uint32_t other;
    int16_t cpu;
    unsigned state : 3;
    unsigned cause : 3;
    bool is_preempted : 1;
    bool awaits_disk : 1;
    bool is_assumed : 1; /* no event began it, so it may stand for the time before it too */
    bool is_broken : 1;  /* of a CPU: another task took over, and the switch is not in the trace */
};

struct delay_history {
    TW_ARRAY(struct delay_phase) phases;
    uint32_t settled; /* how many of them have been added up */
    bool has_forgotten;
};

/* From and until, but not including. */
struct delay_stretch {
    int64_t start_ns, end_ns;
};

static inline uint64_t delay_length(struct delay_stretch stretch)
{
    return (uint64_t)stretch.end_ns - (uint64_t)stretch.start_ns;
}

static inline struct delay_phase *delay_last_phase(const struct delay_history *history)
{
    return history->phases.count ? &history->phases.items[history->phases.count - 1] : NULL;
}

/* The part of a phase that lies in a stretch. The last phase never ends. */
struct delay_stretch delay_phase_within(const struct delay_history *history, uint32_t index,
                                        struct delay_stretch stretch);

/* The index of the phase at that time; 0 if it is before them all. */
uint32_t delay_phase_at(const struct delay_history *history, int64_t time_ns);

/* Forgets that many of the oldest phases. */
void delay_history_forget(struct delay_history *history, uint32_t count);

/* The times in which records were lost, in order. */
struct delay_gaps {
    TW_ARRAY(struct delay_stretch) list;
};

/* Adds one that ends no earlier than the others. Returns 0 or -ENOMEM. */
int delay_gaps_add(struct delay_gaps *gaps, struct delay_stretch gap);

/* Where the first gap in the stretch begins, or else its end. */
int64_t delay_known_until(const struct delay_gaps *gaps, struct delay_stretch stretch);

#endif
