/* The calls that give file events. */
#ifndef PTRACE_FILES_H
#define PTRACE_FILES_H

#include "model/state.h"

bool files_is_file_call(const struct pending_touch *pending);

/* Whether the call fails if the name that it makes is taken. */
bool files_needs_free_name(const struct pending_touch *pending);

/*
 * Reads a call at its start, and notes what it is about to change. The tracee's memory must be open
 * for reading. Returns whether the call can give an event.
 */
bool files_enter(struct tracer *tracer, struct pending_touch *pending);

/* Looks at what the call has done, while its thread is stopped at the return. */
void files_return(struct tracer *tracer, struct pending_touch *pending, int result);

void files_report(struct tracer *tracer, const struct pending_touch *pending, int result);

#endif
