#include "flow/source_clock.h"

#include "message/layout.h"

#include <tracewire/names.h>

#include <stdio.h>
#include <string.h>

struct source_clock source_clock_of(const struct tw_message *source)
{
    struct source_clock clock = {0};
    const char *name = "";

    tw_value_bytes(tw_message_get(source, TW_FIELD_CLOCK), &name, NULL);
    snprintf(clock.name, sizeof(clock.name), "%s", strcmp(name, "mono") == 0 ? "monotonic" : name);
    clock.has_wall_offset = tw_value_int(tw_message_get(source, TW_FIELD_WALL_OFFSET_NS),
                                         &clock.wall_offset_ns) == TW_OK;
    return clock;
}

bool source_clocks_compare(const struct source_clock *from, const struct source_clock *to,
                           int64_t *shift)
{
    bool by_wall = from->has_wall_offset && to->has_wall_offset;

    *shift = by_wall ? time_since(from->wall_offset_ns, to->wall_offset_ns) : 0;
    return by_wall || strcmp(from->name, to->name) == 0;
}
