/* Reading a kernel trace event in one way, whether it came from text or from binary records. */
#ifndef TRACEWIRE_SDK_TRACE_EVENT_H
#define TRACEWIRE_SDK_TRACE_EVENT_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/kernel/trace_pack.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For tw_sink_need: the kernel's stack at each task switch. */
#define TW_NEED_STACKS "ftrace:ftrace:kernel_stack"

/* In a source's first message: true if the kernel recorded only some tasks. */
#define TW_TRACE_PID_FILTER "pid_filter"

/* In its last, after a tracer such as irqsoff: {duration_ns, cpu, pid, comm, started_at}. */
#define TW_TRACE_WORST_CASE "worst_case"

/* What most readers need of an event. It borrows from the message. */
struct tw_trace_event {
    const struct tw_message *message;
    const struct tw_value *fields;        /* NULL if it is packed */
    const struct tw_packed_event *packed; /* NULL if it is not */
    struct tw_packed_texts texts;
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
 * A sink that gives TW_NEED_PACKS to tw_sink_need may get packs among its plain trace events, in
 * order. It steps through both alike:
 *
 *     struct tw_trace_events events = tw_trace_events_of(message);
 *
 *     while (tw_trace_events_next(&events))
 *         use(&events.current);
 */
struct tw_trace_events {
    struct tw_trace_event current;
    bool is_unread;       /* `current` is a plain event that is still to be given */
    const char *at, *end; /* the rest of a pack; NULL for any other message */
};

/* A message that is no trace event has none. */
struct tw_trace_events tw_trace_events_of(const struct tw_message *message);

static inline bool tw_trace_events_next(struct tw_trace_events *events)
{
    const struct tw_packed_event *packed = (const struct tw_packed_event *)(const void *)events->at;
    struct tw_trace_event *event = &events->current;
    size_t left = packed ? (size_t)(events->end - events->at) : 0;
    bool is_unread = events->is_unread;

    events->is_unread = false;
    if (left < sizeof(*packed) ||
        packed->field_count > (left - sizeof(*packed)) / sizeof(struct tw_packed_field))
        return is_unread;
    events->at = (const char *)(tw_packed_fields(packed) + packed->field_count);
    event->packed = packed;
    event->name = tw_packed_text(event->texts, packed->name);
    event->time_ns = packed->time_ns;
    event->pid = packed->pid;
    event->cpu = packed->cpu;
    return event->name && event->pid >= 0 && event->cpu >= 0;
}

/*
 * Whether a value is an integer, which then goes in `number`. Text that was read without its format
 * counts too, in decimal or after 0x, and with a unit. One above INT64_MAX wraps, as it does in a
 * register.
 */
bool tw_trace_number(const struct tw_value *value, int64_t *number);

/* The same for a text, which may be NULL. */
bool tw_trace_text_number(const char *text, int64_t *number);

/* The same for one of the event's fields. */
__attribute__((always_inline)) static inline bool
tw_trace_event_number(const struct tw_trace_event *event, const char *field, int64_t *number)
{
    if (!event->packed)
        return tw_trace_number(tw_value_get(event->fields, field), number);

    const struct tw_packed_field *packed = tw_packed_find(event->packed, event->texts, field);
    if (!packed || (packed->type != TW_TYPE_INT && packed->type != TW_TYPE_UINT))
        return packed && tw_trace_text_number(tw_packed_text(event->texts, packed->text), number);
    *number = packed->number;
    return true;
}

/* How many fields it has, not counting any that the parser left out. */
size_t tw_trace_event_field_count(const struct tw_trace_event *event);

/* A field's label or, without one, its own text. NULL if it has neither. */
__attribute__((always_inline)) static inline const char *
tw_trace_event_text(const struct tw_trace_event *event, const char *field)
{
    const char *text = NULL;

    if (event->packed) {
        const struct tw_packed_field *packed = tw_packed_find(event->packed, event->texts, field);

        return packed ? tw_packed_text(event->texts, packed->label ? packed->label : packed->text)
                      : NULL;
    }
    if (tw_value_bytes(tw_value_get(tw_message_get(event->message, TW_FIELD_LABELS), field), &text,
                       NULL) != TW_OK &&
        tw_value_bytes(tw_value_get(event->fields, field), &text, NULL) != TW_OK)
        return NULL;
    return text;
}

/* The kernel's column of flags, such as "d.h2.". NULL if the trace has none, or it was skipped. */
const char *tw_trace_event_flags(const struct tw_trace_event *event);

/* The name of the task that caused the event. NULL if the trace does not say. */
const char *tw_trace_event_comm(const struct tw_trace_event *event);

#ifdef __cplusplus
}
#endif

#endif
