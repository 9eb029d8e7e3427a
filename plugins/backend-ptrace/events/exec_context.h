/* The fields of an exec that the call leaves as they are: the cwd, the descriptors and so on. */
#ifndef PTRACE_EXEC_CONTEXT_H
#define PTRACE_EXEC_CONTEXT_H

#include "model/state.h"

/* NULL if it could not be read whole. */
const char *exec_filename(const struct pending_exec *exec);

/*
 * Reads them into the thread's pending exec. Those that do not depend on the call's arguments are
 * taken from `earlier`, unless that is NULL.
 */
void exec_context_capture(struct tracer *tracer, struct thread *thread, int dirfd,
                          const struct tw_message *earlier);

/* Whether what was read during a successful exec lists a descriptor that the exec has closed. */
bool exec_context_is_torn(struct tracer *tracer, const struct thread *thread);

#endif
