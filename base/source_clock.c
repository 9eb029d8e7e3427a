#include <tracewire/sdk/base/source_clock.h>

#include <tracewire/sdk/base/clock.h>

#include <stdio.h>
#include <string.h>

struct tw_source_clock tw_source_clock_make(const char *name, const int64_t *wall_offset_ns)
{
    struct tw_source_clock clock = {.has_wall_offset = wall_offset_ns != NULL,
                                    .wall_offset_ns = wall_offset_ns ? *wall_offset_ns : 0};

    /* That is the kernel's name for the clock that backends call monotonic. */
    if (name)
        snprintf(clock.name, sizeof(clock.name), "%s", strcmp(name, "mono") ? name : "monotonic");
    return clock;
}

bool tw_source_clocks_convert(const struct tw_source_clock *from, const struct tw_source_clock *to,
                              int64_t *shift)
{
    bool by_wall = from->has_wall_offset && to->has_wall_offset;

    *shift = by_wall ? (int64_t)((uint64_t)to->wall_offset_ns - (uint64_t)from->wall_offset_ns) : 0;
    return by_wall || strcmp(from->name, to->name) == 0;
}

bool tw_source_clocks_same(const struct tw_source_clock *one, const struct tw_source_clock *other)
{
    int64_t shift;

    /* The offset drifts a little while the time of day is adjusted. */
    return strcmp(one->name, other->name) == 0 && tw_source_clocks_convert(one, other, &shift) &&
           shift > -TW_SECOND && shift < TW_SECOND;
}
