/* The list of threads that are held at a breakpoint. */
#ifndef PTRACE_HELD_H
#define PTRACE_HELD_H

#include "model/state.h"

/* Takes one of the process's threads off the list, for the caller to resume; NULL if it has none.
 */
struct thread *held_take(struct tracer *tracer, const struct process *process);

/* Takes that thread off the list, if it is there. */
void held_forget(struct tracer *tracer, const struct thread *thread);

#endif
