/* A tracee's own use of seccomp, which can get in the way of the backend's filter. */
#ifndef PTRACE_OWN_FILTER_H
#define PTRACE_OWN_FILTER_H

#include "model/state.h"
#include "sys/calls.h"

/* A call of seccomp or prctl, at its start. */
void own_filter_watch(struct tracer *tracer, struct thread *thread, const struct call *call);

#endif
