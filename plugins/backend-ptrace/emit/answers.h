/* The state updates that answer a sink's request. */
#ifndef PTRACE_ANSWERS_H
#define PTRACE_ANSWERS_H

#include "model/state.h"

/* Starts a state update, which answers `request` unless that is 0. */
void answer_begin(struct tracer *tracer, const char *kind, pid_t pid, uint64_t request);
void answer_breakpoint_set(struct tracer *tracer, const struct breakpoint *breakpoint,
                           uint64_t request);
void answer_detached(struct tracer *tracer, pid_t pid, uint64_t request, bool stopped);
/* Says that the process ended before it could be detached, if a sink asked for that. */
void answer_detach_failed(struct tracer *tracer, pid_t pid, uint64_t request);

#endif
