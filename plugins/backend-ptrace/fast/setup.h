/*
 * Giving a busy process a log, and making the C library's openat jump to the stub. Only the one
 * instruction before the system call is replaced, so every place that a thread can return to stays.
 */
#ifndef PTRACE_SETUP_H
#define PTRACE_SETUP_H

#include "model/state.h"

/* Whether the stub could have taken the call, which has returned that. */
bool setup_could_log(const struct pending_touch *pending, int result);

/* Notes such a call, at its return. After enough of them this patches its site, or begins a setup.
 */
void setup_count_open(struct tracer *tracer, struct thread *thread);

/* One of the calls of the thread's setup has returned. */
void setup_continue(struct tracer *tracer, struct thread *thread, int64_t result);

#endif
