/* An exec, from its start to its event. */
#ifndef PTRACE_EXEC_CALL_H
#define PTRACE_EXEC_CALL_H

#include "model/state.h"
#include "sys/calls.h"

/* Opens what an exec will need of a new process, which is running meanwhile. */
void exec_expect(struct tracer *tracer, const struct thread *thread);

/* These two resume the thread, or hold it at a breakpoint. */
void exec_enter(struct tracer *tracer, struct thread *thread, const struct call *call);
void exec_return(struct tracer *tracer, struct thread *thread, int result);
/* Reports the exec, if any, of a thread that was killed before it returned. */
void exec_abandon(struct tracer *tracer, struct thread *thread);

#endif
