/* The line of trace_line_add, for an event that came in a pack. The two must print the same. */
#ifndef SINK_LOG_PACKED_LINE_H
#define SINK_LOG_PACKED_LINE_H

#include "line.h"

#include <tracewire/sdk/kernel/trace_event.h>

void packed_line_add(struct line *line, const struct tw_trace_event *event, bool with_labels,
                     bool *needs_nanoseconds);

#endif
