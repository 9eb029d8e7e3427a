/*
 * Taking in new threads and processes.
 *
 * A new task's first stop and its creator's event reach wait in either order. A task that is seen
 * first stays stopped until the event says whose it is, so its link is right from the start.
 */
#ifndef PTRACE_FORKS_H
#define PTRACE_FORKS_H

#include "model/state.h"
#include "sys/calls.h"
#include "sys/waiter.h"

/* A clone or clone3 at its start. */
void forks_watch_clone(struct thread *thread, const struct call *call);

/* Undoes what forks_watch_clone changed in the thread's memory. Call it at any later stop. */
void forks_restore_flags(struct thread *thread);

/* A fork, vfork or clone event. Resumes the thread. */
void forks_event(struct tracer *tracer, struct thread *parent, int event);

/* Keeps the stop of an unknown task until its creator's event says whose it is. */
void forks_keep_early(struct tracer *tracer, const struct stop *stop);

/* Whether a kept stop's task is known by now. If so, it is moved to `stop` to be acted on. */
bool forks_take_claimed(struct tracer *tracer, struct stop *stop);

/* Whether an unknown task is being kept at a stop. */
bool forks_hold_early(const struct tracer *tracer);

/* Takes in a child of a thread that was killed before it could report the fork. */
void forks_recover(struct tracer *tracer, struct thread *parent);

void forks_tick(struct tracer *tracer);
void forks_finish(struct tracer *tracer);

#endif
