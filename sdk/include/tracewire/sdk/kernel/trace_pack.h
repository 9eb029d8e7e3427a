/*
 * Many trace events in one message, for a sink that must be faster than a message for each allows.
 * Most sinks need only trace_event.h, which reads plain and packed events alike.
 *
 * A packed event has a time in nanoseconds, a pid and a CPU. It has no id, and of the rest only
 * what tw_packed_event names.
 */
#ifndef TRACEWIRE_SDK_TRACE_PACK_H
#define TRACEWIRE_SDK_TRACE_PACK_H

#include <tracewire/message.h>

#include <string.h>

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

/* A recording may hold anything, so these functions trust a pack no more than other input. */
struct tw_packed_texts {
    const char *data;
    size_t length;
};

/* The text at a place; NULL for none. */
static inline const char *tw_packed_text(struct tw_packed_texts texts, uint16_t place)
{
    return place > 0 && place < texts.length ? texts.data + place : NULL;
}

/* The field of that name, or NULL. It is quickest for a constant name. */
__attribute__((always_inline)) static inline const struct tw_packed_field *
tw_packed_find(const struct tw_packed_event *event, struct tw_packed_texts texts, const char *key)
{
    const struct tw_packed_field *fields = tw_packed_fields(event);
    size_t size = strlen(key) + 1;

    for (size_t at = 0; at < event->field_count; at += 1 + fields[at].item_count) {
        if (fields[at].key + size <= texts.length &&
            memcmp(texts.data + fields[at].key, key, size) == 0)
            return &fields[at];
    }
    return NULL;
}

#ifdef __cplusplus
}
#endif

#endif
