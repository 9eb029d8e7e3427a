/* Warnings about where tracing changes what the command does, or leaves part of it out. */
#ifndef PTRACE_NOTICES_H
#define PTRACE_NOTICES_H

#include "model/state.h"

#define HIDDEN_BY_DETACH "detach"

void notice_warn(struct tracer *tracer, pid_t pid, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Warns if the program that the thread just ran did not get the privileges that its file grants. */
void notice_lost_privileges(struct tracer *tracer, const struct thread *thread,
                            const char *filename);
void notice_nested_tracer(struct tracer *tracer, const struct process *process);
void name_list_add(struct tracer *tracer, struct name_list *names, pid_t pid);
/*
 * Warns with the names between two texts, unless there are none. Unless `hidden_by` is NULL, the
 * warning marks the trace as lacking something that those processes did.
 */
void name_list_warn(struct tracer *tracer, const struct name_list *names, const char *hidden_by,
                    const char *before, const char *after);
/* The same for one process, and for all that are traced. */
void notice_process(struct tracer *tracer, pid_t pid, const char *hidden_by, const char *after);
void notice_processes(struct tracer *tracer, const char *hidden_by, const char *before,
                      const char *after);

#endif
