/* A call of touch_calls, from its start to its events. */
#ifndef PTRACE_TOUCH_CALL_H
#define PTRACE_TOUCH_CALL_H

#include "model/state.h"

/* Both resume the thread. */
void touch_enter(struct tracer *tracer, struct thread *thread, const struct call *call);
void touch_return(struct tracer *tracer, struct thread *thread, int result);

/* The thread's call was cut short by a signal, and may be made again. */
void touch_abandon(struct tracer *tracer, struct thread *thread);

#endif
