/* The records of the latency tracers and of raw markers, which the kernel prints with no name. */
#ifndef FTRACE_TEXT_EVENT_TRACER_LINE_H
#define FTRACE_TEXT_EVENT_TRACER_LINE_H

#include "text/event/tracer_event.h"

/* The name of the event that is printed like that; NULL if there is none. */
const char *tracer_line_name(struct span text);

/* Adds the fields of such a text to the event that has been begun under its name. */
void tracer_line_add(struct tracer_event *event, struct span text);

#endif
