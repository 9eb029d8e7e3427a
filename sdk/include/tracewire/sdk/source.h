/* What a source's first message says of it. */
#ifndef TRACEWIRE_SDK_SOURCE_H
#define TRACEWIRE_SDK_SOURCE_H

#include <tracewire/message.h>
#include <tracewire/names.h>
#include <tracewire/sdk/base/source_clock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The clock that a TW_STREAM_SOURCE message describes. */
static inline struct tw_source_clock tw_source_clock_of(const struct tw_message *source)
{
    const char *name = NULL;
    int64_t offset_ns;
    bool has_offset =
        tw_value_int(tw_message_get(source, TW_FIELD_WALL_OFFSET_NS), &offset_ns) == TW_OK;

    tw_value_bytes(tw_message_get(source, TW_FIELD_CLOCK), &name, NULL);
    return tw_source_clock_make(name, has_offset ? &offset_ns : NULL);
}

#ifdef __cplusplus
}
#endif

#endif
