/* A call of touch_calls, from its start to its events. */
#ifndef PTRACE_TOUCH_CALL_H
#define PTRACE_TOUCH_CALL_H

#include "model/state.h"

/* If the call's result is needed, this gives the thread a pending touch. */
void touch_enter(struct tracer *tracer, struct thread *thread, const struct call *call);
void touch_return(struct tracer *tracer, struct thread *thread, int result);

/* Accounts for the call, if any, in which the thread was killed. It is at its exit stop, or gone.
 */
void touch_thread_ends(struct tracer *tracer, struct thread *thread, bool is_stopped);

#endif
