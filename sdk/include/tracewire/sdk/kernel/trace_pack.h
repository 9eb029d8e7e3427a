/*
 * Many trace events in one message, for a sink that must be faster than a message for each allows.
 *
 * A sink that gives TW_NEED_PACKS to tw_sink_need may get packs among its plain trace events, in
 * order. It steps through both alike:
 *
 *     for (struct tw_trace_events events = tw_trace_events_of(message);
 *          tw_trace_events_next(&events, &event);)
 *
 * A packed event has a time in nanoseconds, a pid and a CPU. It has no id, and of the rest only
 * what tw_packed_event names. Its `fields` is NULL, so read them with the tw_trace_event_*
 * functions.
 */
#ifndef TRACEWIRE_SDK_TRACE_PACK_H
#define TRACEWIRE_SDK_TRACE_PACK_H

#include <tracewire/sdk/kernel/trace_event.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A pack is a trace event that has only these two fields of bytes. Plugins of different releases
 * share this layout, so it never changes.
 */
#define TW_PACK_EVENTS "packed_events" /* each a tw_packed_event, followed by its fields */
#define TW_PACK_TEXTS  "packed_texts"  /* strings, each ending in a NUL */

/* A text is given by where it starts among the texts. 0 stands for none. */
struct tw_packed_event {
    int64_t time_ns;
    int32_t pid;
    int32_t cpu;
    uint16_t name;
    uint16_t comm;
    uint16_t flags;
    uint16_t instance;
    uint64_t field_count; /* with the items of its lists */
};

struct tw_packed_field {
    int64_t number; /* negative for a TW_TYPE_UINT above INT64_MAX */
    uint16_t key;
    uint16_t text;
    uint16_t label;
    uint8_t type;       /* TW_TYPE_INT, _UINT, _BYTES or _LIST */
    uint8_t item_count; /* of a list: that many integers follow it, without keys */
};

static inline const struct tw_packed_field *tw_packed_fields(const struct tw_packed_event *event)
{
    return (const struct tw_packed_field *)(event + 1);
}

/* A position among the events of one message. */
struct tw_trace_events {
    const struct tw_message *message;
    const char *at, *end; /* NULL unless it is a pack */
    const char *texts;
    size_t texts_length;
    uint32_t source;
};

/* A message that is no trace event has none. */
struct tw_trace_events tw_trace_events_of(const struct tw_message *message);

/* Whether there is another event. If so, it fills in `event`. */
bool tw_trace_events_next(struct tw_trace_events *events, struct tw_trace_event *event);

#ifdef __cplusplus
}
#endif

#endif
