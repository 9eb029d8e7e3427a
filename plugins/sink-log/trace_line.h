/* A kernel trace event as a line. This runs millions of times, so nothing here calls printf. */
#ifndef SINK_LOG_TRACE_LINE_H
#define SINK_LOG_TRACE_LINE_H

#include "line.h"

#include <tracewire/sdk/kernel/trace_event.h>

/* A message's fields, found in one pass. Any may be NULL. */
struct trace_view {
    const struct tw_message *message;
    struct line_time time; /* on its source's clock, unless the reader replaces it */
    const struct tw_value *comm;
    const struct tw_value *context;
    const struct tw_value *cpu;
    const struct tw_value *fields;
    const struct tw_value *flags;
    const struct tw_value *instance;
    const struct tw_value *labels; /* the first of them */
    const struct tw_value *name;
    const struct tw_value *symbolic; /* the first of that list */
    const struct tw_value *system;
    const struct tw_value *ticks;
};

void trace_view_read(struct trace_view *view, const struct tw_message *message);

/* Whether it is a system call, whose arguments have no types. */
bool trace_view_is_syscall(const struct trace_view *view);

/*
 * Adds the time or the ticks; false if it has neither. Times have six decimals until the first that
 * needs nine, which sets `needs_nanoseconds`.
 */
bool trace_line_add_time(struct line *line, const struct trace_view *view, size_t width,
                         bool *needs_nanoseconds);

/* Adds "comm-pid", or the one that is known. */
void trace_line_add_task(struct line *line, const struct trace_view *view);

/* Adds the name, after that of its instance if it has one. */
void trace_line_add_name(struct line *line, const struct trace_view *view);

/* Adds the value of one of its fields, or the label that stands for that. */
void trace_line_add_value(struct line *line, const struct trace_view *view, const char *key,
                          const struct tw_value *field);

/* Adds the name and the fields. A stack gets a line for each frame, which starts with `prefix`. */
void trace_line_add_event(struct line *line, const struct trace_view *view, const char *prefix);

/* Adds the whole line, laid out like the kernel's own, with `indent` spaces before the name. */
void trace_line_add(struct line *line, const struct trace_view *view, size_t indent,
                    const char *prefix, bool *needs_nanoseconds);

/* The same line for an event that came in a pack. */
void trace_line_add_packed(struct line *line, const struct tw_trace_event *event, bool with_labels,
                           bool *needs_nanoseconds);

#endif
