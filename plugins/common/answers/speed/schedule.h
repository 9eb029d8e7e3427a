/* Plays tasks through on a number of job slots, as a build tool would start them. */
#ifndef ANSWERS_SCHEDULE_H
#define ANSWERS_SCHEDULE_H

#include <tracewire/sdk/base/array.h>

struct task {
    uint64_t length_ns;
    uint64_t held_ns;  /* of that, by the tracer */
    uint64_t rank;     /* of those that are ready, the lowest starts first */
    uint32_t takes_kb; /* of memory, at its start */
    uint32_t frees_kb; /* at its end */
    uint32_t slots;    /* 0 if it runs outside any build tool */
    uint32_t waits;    /* for so many others */
    uint32_t first_follower;
    uint32_t sweeper; /* if a make starts it: the first task of that make, which is never 0 */
};

/* A task that waits for another. */
struct follower {
    uint32_t task;
    uint32_t next;
    uint32_t group; /* 0, or the number by which a what-if lifts it */
};

/* All zeros is empty. Tasks count from 0, and followers from 1. */
struct schedule {
    TW_ARRAY(struct task) tasks;
    TW_ARRAY(struct follower) followers;
    uint64_t rank_span; /* no two ranks differ by more; not 0 */
};

/* A script keeps its order whatever number of jobs its build tools get. */
#define SCRIPT_GROUP 0x80000000U
#define EVERY_TOOL   UINT32_MAX

struct what_if {
    uint32_t slots;
    uint32_t lifted;   /* a group of waits that do not hold, EVERY_TOOL, or 0 */
    bool counts_cores; /* a task takes as many slots as it kept cores busy, and not one */
    bool is_untraced;
    const uint64_t *cuts_ns; /* by task: so much shorter. It may be NULL */
};

struct outcome {
    uint64_t wall_ns;
    uint64_t peak_memory_kb;
    uint32_t peak_slots;
};

void schedule_finish(struct schedule *schedule);

/* The waits must form no circle. These return 0 or -ENOMEM. */
int schedule_add_wait(struct schedule *schedule, uint32_t earlier, uint32_t later, uint32_t group);
int schedule_play(const struct schedule *schedule, struct what_if what_if, struct outcome *outcome);

#endif
