/* Threads held at a breakpoint, until a sink answers or the on-hit command is free. */
#ifndef PTRACE_HITS_H
#define PTRACE_HITS_H

#include "model/state.h"

/* Reports the hit and leaves the thread stopped. */
void hits_hold(struct tracer *tracer, struct thread *thread, const struct breakpoint *breakpoint,
               const struct tw_message *exec);

/*
 * Resumes the process's held threads and says so, in answer to `request` unless that is 0. Returns
 * whether it had any.
 */
bool hits_resume(struct tracer *tracer, pid_t pid, uint64_t request);

void hits_tick(struct tracer *tracer);

#endif
