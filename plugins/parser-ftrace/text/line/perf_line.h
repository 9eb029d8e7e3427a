/* The lines of `perf script`, which prints the same events under a header of its own. */
#ifndef FTRACE_TEXT_LINE_PERF_LINE_H
#define FTRACE_TEXT_LINE_PERF_LINE_H

#include "base/trace_header.h"

/* Fills the header, with the event's system, and `body`, which starts at the event's name. */
bool perf_line_parse(struct span line, struct trace_header *header, struct span *body);

/* Whether the line is one frame of the call chain that `perf record -g` adds to an event. */
bool perf_line_is_frame(struct span line);

#endif
