/* Gathers trace events into the packs of the SDK's trace_pack.h. */
#ifndef FTRACE_EMIT_PACK_H
#define FTRACE_EMIT_PACK_H

#include "base/span.h"

#include <tracewire/sdk/base/scan.h>
#include <tracewire/sdk/kernel/trace_pack.h>

#define PACK_EVENT_BYTES (24 << 10)
#define PACK_TEXT_BYTES  (12 << 10)
#define PACK_MAX_FIELDS  512

struct pack {
    struct tw_host *host;
    struct tw_builder *builder;
    uint64_t number; /* from 1; the place of a text holds until this rises */
    uint32_t event_count;
    size_t events_length;
    size_t texts_length;
    bool is_spoilt; /* the open event has a text that the pack cannot hold */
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
    pack->is_spoilt = false;
    return (struct tw_packed_event *)(pack->events + pack->events_length);
}

static inline uint64_t pack_scan_nul(uint64_t word)
{
    return (word - TW_SCAN_ONES) & ~word;
}

/* Copies a text of the open event, and returns its place; 0 for an absent one. */
__attribute__((always_inline)) static inline uint16_t pack_add_text(struct pack *pack,
                                                                    struct span text)
{
    size_t place = pack->texts_length, length = span_length(text);

    if (!text.at)
        return 0;
    if (length >= PACK_TEXT_BYTES - place ||
        !tw_scan_copy(pack->texts + place, text.at, length, pack_scan_nul)) {
        pack->is_spoilt = true;
        return 0;
    }
    pack->texts[place + length] = '\0';
    pack->texts_length += length + 1;
    return place;
}

/* Keeps the open event, unless it is spoilt. Returns whether it did. */
static inline bool pack_close_event(struct pack *pack, const struct tw_packed_event *event)
{
    if (pack->is_spoilt)
        return false;
    pack->events_length += pack_event_size(event->field_count);
    pack->event_count++;
    return true;
}

#endif
