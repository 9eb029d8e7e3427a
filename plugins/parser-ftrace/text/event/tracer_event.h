/*
 * The records of ftrace itself: functions, markers and stacks. The kernel prints them without their
 * print fmt, so they are read with or without a format file, and named as those name them.
 */
#ifndef FTRACE_TEXT_EVENT_TRACER_EVENT_H
#define FTRACE_TEXT_EVENT_TRACER_EVENT_H

#include "emit/emitter.h"
#include "format/format_set.h"

#define TRACER_EVENT_MAX_FIELDS 10

/* Fill in the first four, and begin. */
struct tracer_event {
    struct emitter *emitter;
    const struct format_set *formats;
    const struct trace_header *header;
    const char *name;
    const char *keys[TRACER_EVENT_MAX_FIELDS];
    size_t key_count;
    uint64_t addresses[TRACER_EVENT_MAX_FIELDS]; /* by key, if sym-addr printed one; else 0 */
};

void tracer_event_begin(struct tracer_event *event);
void tracer_event_add_int(struct tracer_event *event, const char *key, int64_t value);
void tracer_event_add_uint(struct tracer_event *event, const char *key, uint64_t value);
void tracer_event_add_text(struct tracer_event *event, const char *key, struct span text);
void tracer_event_add_symbolic(struct tracer_event *event, const char *key, struct span text);
void tracer_event_add_unknown(struct tracer_event *event, const char *key, struct span text);

/* A list of numbers, from " 01 ff". */
void tracer_event_add_bytes(struct tracer_event *event, const char *key, struct span text);

/* A number if the kernel knew no symbol for it, and else symbolic. */
void tracer_event_add_address(struct tracer_event *event, const char *key, struct span text);

/* A list of addresses, from lines that each start with "=>". */
void tracer_event_add_stack(struct tracer_event *event, const char *key, struct span lines);

/* Names what a format declares beyond the added fields as missing, and sends the event. */
int tracer_event_send(struct tracer_event *event);

#endif
