/* The end of a thread or a process, and what the process used. */
#ifndef PTRACE_EXITS_H
#define PTRACE_EXITS_H

#include "model/state.h"

#include <sys/resource.h>

/* A thread's exit stop. Resumes it. */
void exits_stop(struct tracer *tracer, struct thread *thread);
void exits_thread_gone(struct tracer *tracer, struct thread *thread);
/* `usage` is wait's. It is NULL if the process ended out of sight. */
void exits_process_gone(struct tracer *tracer, struct process *process, int status,
                        const struct rusage *usage);

#endif
