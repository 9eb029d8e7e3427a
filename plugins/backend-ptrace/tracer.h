/* The loop: wait for a tracee, act on it, and in between serve requests and timers. */
#ifndef PTRACE_TRACER_H
#define PTRACE_TRACER_H

#include "model/state.h"

/* Traces the command to its end. Returns 0 or a negative errno. */
int tracer_run(struct tracer *tracer);

#endif
