/*
 * Serving stops from several threads. A stopped process waits for the tracer, so with one thread,
 * processes that open many files at once wait for each other. A process that keeps taking turns
 * with others is therefore given a lane of its own, which ends with its last task.
 */
#ifndef PTRACE_LANES_H
#define PTRACE_LANES_H

#include "model/state.h"

/* Makes the calling thread the first lane, and takes the lock. Returns 0 or -ENOMEM. */
int lanes_init(struct tracer *tracer);

/* Waits for a stop in the calling lane, and acts on it. Returns 0 or wait's negative errno. */
int lanes_serve(struct tracer *tracer);

/* Wakes the other lanes that have work besides their stops, and clears away those that ended. */
void lanes_tick(struct tracer *tracer);

/* Ends the other lanes, which kills the tasks that they still have. */
void lanes_join(struct tracer *tracer);
void lanes_finish(struct tracer *tracer);

#endif
