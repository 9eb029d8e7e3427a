/* The calls that write error output. The tracee's memory must be open for reading. */
#ifndef PTRACE_ERROR_OUTPUT_H
#define PTRACE_ERROR_OUTPUT_H

#include "model/state.h"

/* Whether the call, which is at its start, writes to the thread's error output. */
bool error_output_is_target(const struct thread *thread, const struct call *call);

/* Follows whether descriptor 1 is a copy of 2, at the start of a dup2 or a dup3. */
void error_output_watch_dup(struct thread *thread, const struct call *call);

/* Collects the bytes that such a write has taken. */
void error_output_collect(struct tracer *tracer, pid_t pid, const struct call *call,
                          size_t written);

#endif
