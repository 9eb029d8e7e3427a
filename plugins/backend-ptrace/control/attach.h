/* Becoming a thread's tracer, and explaining a refusal. */
#ifndef PTRACE_ATTACH_H
#define PTRACE_ATTACH_H

#include "model/state.h"

/* Seizes a thread. Returns 0 or a negative errno. */
int attach_thread(const struct tracer *tracer, pid_t tid);
/* Seizes the parked command, or says why it cannot. */
int attach_root(struct tracer *tracer);

#endif
