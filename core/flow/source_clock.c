#include "flow/source_clock.h"

#include <tracewire/names.h>

struct tw_source_clock source_clock_of(const struct tw_message *source)
{
    const char *name = NULL;
    int64_t offset_ns;
    bool has_offset =
        tw_value_int(tw_message_get(source, TW_FIELD_WALL_OFFSET_NS), &offset_ns) == TW_OK;

    tw_value_bytes(tw_message_get(source, TW_FIELD_CLOCK), &name, NULL);
    return tw_source_clock_make(name, has_offset ? &offset_ns : NULL);
}
