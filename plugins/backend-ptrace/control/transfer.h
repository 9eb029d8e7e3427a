/*
 * Moving a process to another lane. The kernel has no call for that: one thread detaches the
 * process and the other seizes it. In between, the filter would fail its calls. So the call at
 * which it is stopped is exchanged for one that only sleeps, with every signal blocked, and is made
 * again afterwards.
 */
#ifndef PTRACE_TRANSFER_H
#define PTRACE_TRANSFER_H

#include "model/state.h"

/*
 * Detaches a thread that the filter has stopped, if it is sure that it can be seized again. The
 * lock must be held from here until transfer_seize has returned.
 */
bool transfer_release(struct tracer *tracer, struct thread *thread);

/* Makes the calling thread its tracer. Returns 0 or a negative errno. */
int transfer_seize(const struct tracer *tracer, pid_t tid);

/* Call it first at every stop. Signals stay blocked until `unblock`, which is for a call's stop. */
void transfer_restore(struct thread *thread, bool unblock);

#endif
