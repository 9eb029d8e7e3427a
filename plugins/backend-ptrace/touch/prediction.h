/*
 * Sparing a tracee the stop at the end of a call. Most opens only read or find nothing, and the
 * tracer can work out their result at the start by looking the path up itself. That is only sound
 * while the tracee has the tracer's view of the file system and no traced process is changing it.
 */
#ifndef PTRACE_PREDICTION_H
#define PTRACE_PREDICTION_H

#include "model/state.h"

/* The thread's view. `root` is room for its root's path. */
struct view prediction_view(struct tracer *tracer, struct thread *thread, char root[PATH_MAX]);

/* The process is about to change its ids, its capabilities or its limit of descriptors. */
void prediction_forget_permissions(struct process *process);

/* Notes that the thread is being resumed into a call whose result has been reported already. */
void prediction_note(struct thread *thread, const struct path_argument *path);

/* Gives each such call that a change to this path could overtake the time to be made first. */
void prediction_await(struct tracer *tracer, const struct path_argument *changed);

#endif
