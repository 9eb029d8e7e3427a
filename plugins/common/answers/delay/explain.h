/* Why a task did not run: each moment of a stretch goes to what the task was then waiting for. */
#ifndef DELAY_EXPLAIN_H
#define DELAY_EXPLAIN_H

#include "tasks.h"

#define DELAY_MAX_CHAIN 64

/* What the trace would need to say more of some part. */
enum delay_lack {
    DELAY_LACKS_NOTHING,
    DELAY_LACKS_RECORDS,    /* they were lost, or contradict each other */
    DELAY_LACKS_TASKS,      /* a pid filter hides them */
    DELAY_LACKS_WAKERS,     /* sched_waking */
    DELAY_LACKS_INTERRUPTS, /* their entries and exits */
    DELAY_LACKS_TIMERS, /* to tell whether an idle CPU left a task waiting for being throttled */
    DELAY_LACKS_HOST,   /* an idle CPU was slow to wake, as a virtual one can be */
    DELAY_LACKS_MEMORY, /* the phases are forgotten */
    DELAY_LACKS,
};

struct delay_part {
    uint64_t ns;
    enum delay_cause cause;
    enum delay_lack lack;
    bool is_awaited;    /* the interrupt ended a sleep, rather than took up a CPU */
    uint32_t runner;    /* the task that was running; 0 if there was none */
    uint32_t interrupt; /* the handler's name; 0 if it is not known */

    /* The task on the chain that it held up, and where, for most of that time. */
    uint32_t waiter;
    int16_t cpu;
    uint64_t lead_ns; /* how far those two are ahead of the others */
};

/* All zeros is empty. */
struct delay_explanation {
    const struct delay_task *task;
    struct delay_stretch stretch;
    struct delay_phase first;          /* of the task, in the stretch */
    TW_ARRAY(struct delay_part) parts; /* the largest first; they add up to the stretch */
    uint32_t chain[DELAY_MAX_CHAIN];   /* the tasks that it mostly waited for, the nearest first */
    uint32_t chain_length;
    bool is_unfinished; /* the trace ended first */
};

/* Replaces the explanation. Returns 0 or -ENOMEM. */
int delay_explain(const struct delay *delay, const struct delay_task *task,
                  struct delay_stretch stretch, struct delay_explanation *explanation);

/* The stretch off the CPU, or in an interrupt, that a task was in at that time, if it was in one.
 */
bool delay_absence_at(const struct delay_task *task, int64_t time_ns,
                      struct delay_stretch *stretch);

#endif
