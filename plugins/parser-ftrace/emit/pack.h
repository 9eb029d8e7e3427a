/* Gathers trace events into the packs of the SDK's trace_pack.h. */
#ifndef FTRACE_EMIT_PACK_H
#define FTRACE_EMIT_PACK_H

#include "base/span.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/kernel/trace_pack.h>

#define PACK_EVENT_BYTES (24 << 10)
#define PACK_TEXT_BYTES  (12 << 10)
#define PACK_MAX_FIELDS  512
#define PACK_KEPT_TEXTS  64

struct pack {
    struct tw_host *host;
    struct tw_builder *builder;
    uint64_t number; /* from 1; the place of a text holds until this rises */
    uint32_t event_count;
    size_t events_length;
    size_t texts_length;
    bool is_unfit; /* the open event has a text that the pack cannot hold */
    struct kept_text {
        const char *at;
        uint16_t place;
    } kept[PACK_KEPT_TEXTS];
    _Alignas(struct tw_packed_event) char events[PACK_EVENT_BYTES];
    char texts[PACK_TEXT_BYTES];
};

/* NULL unless the sinks take packs and there is memory. It borrows the builder. Free it with free.
 */
struct pack *pack_create(struct tw_host *host, struct tw_builder *builder);

/* Sends what it holds. Call it before any other message is begun. It takes NULL. */
void pack_send(struct pack *pack);

static inline size_t pack_event_size(size_t field_count)
{
    return sizeof(struct tw_packed_event) + field_count * sizeof(struct tw_packed_field);
}

/* The place to fill in the next event, with room for that many fields after it. */
static inline struct tw_packed_event *pack_open_event(struct pack *pack, size_t most_fields)
{
    if (pack->events_length + pack_event_size(most_fields) > PACK_EVENT_BYTES ||
        pack->texts_length > PACK_TEXT_BYTES / 4 * 3)
        pack_send(pack);
    pack->is_unfit = false;
    return (struct tw_packed_event *)(pack->events + pack->events_length);
}

/* Copies a text of the open event, and returns its place. */
uint16_t pack_add_text(struct pack *pack, struct span text);

/*
 * The same for a text that may be absent, and whose memory holds nothing else until the pack is
 * sent. The events of a pack then share one copy.
 */
static inline uint16_t pack_add_lasting_text(struct pack *pack, struct span text)
{
    struct kept_text *kept = &pack->kept[(uintptr_t)text.at / 4 % PACK_KEPT_TEXTS];

    if (!text.at)
        return 0;
    if (kept->at != text.at || !kept->place)
        *kept = (struct kept_text){text.at, pack_add_text(pack, text)};
    return kept->place;
}

/* Keeps the open event, unless it is unfit. Returns whether it did. */
static inline bool pack_close_event(struct pack *pack, const struct tw_packed_event *event)
{
    if (pack->is_unfit)
        return false;
    pack->events_length += pack_event_size(event->field_count);
    pack->event_count++;
    return true;
}

#endif
