/* The calls that give file events. The tracee's memory must be open for reading. */
#ifndef PTRACE_FILES_H
#define PTRACE_FILES_H

#include "model/state.h"

/*
 * Looks at a call at its start. Returns whether its result is certain, in which case files_report
 * can be given that at once, even after the thread has been resumed.
 */
bool files_enter(struct tracer *tracer, struct thread *thread, struct pending_touch *pending,
                 int *result);

/* Looks at what the call has done, at the stop where it returns. */
void files_return(struct tracer *tracer, struct thread *thread, struct pending_touch *pending,
                  int result);

void files_report(struct tracer *tracer, pid_t pid, const struct pending_touch *pending,
                  int result);

#endif
