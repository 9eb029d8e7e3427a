/* A run as tasks that wait for each other, so that it can be played again under other conditions.
 */
#ifndef ANSWERS_PLAN_H
#define ANSWERS_PLAN_H

#include "answers/build/order.h"
#include "answers/speed/schedule.h"

/* One exec, with all that it started. */
struct plan_node {
    uint64_t cpu_ns;
    uint64_t stops;
    uint32_t memory_kb; /* its own peak, and that of its largest child */
    uint32_t
        first_task; /* a step has one task. An exec above steps has one before and one after them */
    uint32_t last_task; /* for an exec within a step: the step's */
    uint32_t group;     /* if it ran its children in turn */
    bool has_tasks;
};

/* Jobs that ran one at a time, although the trace shows no need for that. */
struct group {
    uint32_t node; /* the outermost build tool or script that ran them */
    uint32_t jobs;
    uint64_t length_ns;
};

struct plan {
    struct schedule schedule;
    struct plan_node *nodes;
    TW_ARRAY(struct group) groups; /* group N is item N - 1, whatever its SCRIPT_GROUP bit */
    const struct tw_steps *steps;
    uint32_t peak_jobs; /* that ran at a time */
    bool has_build_tool;
};

/* Returns 0 or -ENOMEM; call finish either way. */
int plan_init(struct plan *plan, const struct tw_steps *steps, const struct tw_order *order);
void plan_finish(struct plan *plan);

/* How long an exec and all that it started took. */
static inline uint64_t plan_length(const struct plan *plan, uint32_t node)
{
    return plan->steps->nodes[node].end_ns - tw_exec_tree_node(plan->steps->tree, node)->start_ns;
}

#endif
