/*
 * The longest chain of steps that had to wait for each other, which is how long the run would take
 * with a core for every job. A build tool's jobs wait only as order.h says. The
 * children of any other program, such as a shell, stay in the order in which they ran.
 */
#ifndef ANSWERS_CRITICAL_PATH_H
#define ANSWERS_CRITICAL_PATH_H

#include "answers/build/order.h"

struct tw_critical_step {
    uint64_t length_ns; /* what it adds to the path */
    uint32_t node;      /* a step, or an exec above steps for the time that it took by itself */
    bool is_own_time;   /* it is the latter */
};

struct tw_critical_path {
    TW_ARRAY(struct tw_critical_step) steps; /* from the first to the last */
    uint64_t length_ns;
};

/* The first goes by the trace alone. Call finish even if they fail. */
int tw_critical_path_init(struct tw_critical_path *path, const struct tw_steps *steps);
int tw_critical_path_init_from(struct tw_critical_path *path, const struct tw_steps *steps,
                               const struct tw_order *order);
void tw_critical_path_finish(struct tw_critical_path *path);

#endif
