/* The calls that write standard or error output. The tracee's memory must be open for reading. */
#ifndef PTRACE_OUTPUT_H
#define PTRACE_OUTPUT_H

#include "model/state.h"

/* The stream that the call, which is at its start, writes to. */
enum stream output_stream_of(struct tracer *tracer, const struct pending_touch *pending);

/* Collects the bytes that such a write has taken. */
void output_collect(struct tracer *tracer, const struct pending_touch *pending, size_t written);

#endif
