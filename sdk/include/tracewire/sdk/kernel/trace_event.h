/* Reading a kernel trace event in one way, whether it came from text or from binary records. */
#ifndef TRACEWIRE_SDK_TRACE_EVENT_H
#define TRACEWIRE_SDK_TRACE_EVENT_H

#include <tracewire/plugin.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What most readers need of an event. It borrows from the message. */
struct tw_trace_event {
    const struct tw_message *message;
    const struct tw_value *fields;
    const struct tw_packed_event *packed; /* NULL unless it is from a pack, which has `texts` */
    const char *texts;
    const char *name;
    int64_t time_ns;
    uint32_t source;
    int32_t pid; /* -1 if the trace does not say */
    int32_t cpu; /* likewise */
    bool has_time;
};

/*
 * From a sink's create: says that it reads no more of a trace event than the functions here do, so
 * that a parser may leave out the rest. Returns 0 or -ENOMEM.
 */
int tw_trace_event_skip_rest(struct tw_host *host);

/* Whether the message is a trace event with a name. If so, it fills in `event`. */
bool tw_trace_event_read(struct tw_trace_event *event, const struct tw_message *message);

/*
 * Whether a value is an integer, which then goes in `number`. Text that was read without its format
 * counts too, in decimal or after 0x. One above INT64_MAX wraps, as it does in a register.
 */
bool tw_trace_number(const struct tw_value *value, int64_t *number);

/* The same for one of the event's fields. */
bool tw_trace_event_number(const struct tw_trace_event *event, const char *field, int64_t *number);

/* How many fields it has, not counting any that the parser left out. */
size_t tw_trace_event_field_count(const struct tw_trace_event *event);

/* A field's label or, without one, its own text. NULL if it has neither. */
const char *tw_trace_event_text(const struct tw_trace_event *event, const char *field);

/* The name of the task that caused the event. NULL if the trace does not say. */
const char *tw_trace_event_comm(const struct tw_trace_event *event);

#ifdef __cplusplus
}
#endif

#endif
