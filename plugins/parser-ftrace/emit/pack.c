#include "emit/pack.h"

#include <tracewire/sdk/base/scan.h>

#include <stdlib.h>

_Static_assert(PACK_TEXT_BYTES <= UINT16_MAX, "a text's place has 16 bits");
_Static_assert(sizeof(struct tw_packed_event) + PACK_MAX_FIELDS * sizeof(struct tw_packed_field) <=
                   PACK_EVENT_BYTES,
               "an empty pack holds any event");

static void pack_begin(struct pack *pack)
{
    pack->number++;
    pack->event_count = pack->events_length = 0;
    memset(pack->kept, 0, sizeof(pack->kept));
    pack->texts_length = 1; /* place 0 stands for no text */
}

struct pack *pack_create(struct tw_host *host, struct tw_builder *builder)
{
    struct pack *pack =
        tw_host_query(host, TW_QUERY_MAY_PACK) > 0 ? calloc(1, sizeof(*pack)) : NULL;

    if (pack) {
        pack->host = host;
        pack->builder = builder;
        pack_begin(pack);
    }
    return pack;
}

static inline uint64_t scan_nul(uint64_t word)
{
    return (word - TW_SCAN_ONES) & ~word;
}

uint16_t pack_add_text(struct pack *pack, struct span text)
{
    size_t place = pack->texts_length, length = span_length(text);

    if (length >= PACK_TEXT_BYTES - place ||
        !tw_scan_copy(pack->texts + place, text.at, length, scan_nul)) {
        pack->is_unfit = true;
        return 0;
    }
    pack->texts[place + length] = '\0';
    pack->texts_length = place + length + 1;
    return place;
}

static void pack_send_loss(const struct pack *pack)
{
    tw_build_begin(pack->builder, TW_CLASS_STREAM, TW_STREAM_LOSS);
    tw_build_int(pack->builder, TW_FIELD_COUNT, pack->event_count);
    tw_build_string(pack->builder, TW_FIELD_REASON, "there was not enough memory");
    tw_source_send(pack->host, tw_build_finish(pack->builder));
}

void pack_send(struct pack *pack)
{
    if (!pack)
        return;
    if (pack->event_count > 0) {
        tw_build_begin(pack->builder, TW_CLASS_EVENT, TW_EVENT_TRACE);
        tw_build_bytes(pack->builder, TW_PACK_EVENTS, pack->events, pack->events_length);
        tw_build_bytes(pack->builder, TW_PACK_TEXTS, pack->texts, pack->texts_length);
        if (tw_source_send(pack->host, tw_build_finish(pack->builder)) < 0)
            pack_send_loss(pack);
        /* So that later events have the ids that they would have without packs. */
        tw_source_skip(pack->host, pack->event_count - 1);
    }
    pack_begin(pack);
}
