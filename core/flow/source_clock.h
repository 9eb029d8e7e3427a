/* The core's reading of a source's clock. */
#ifndef TW_SOURCE_CLOCK_H
#define TW_SOURCE_CLOCK_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/source_clock.h>

/* The clock that a TW_STREAM_SOURCE message describes. */
struct tw_source_clock source_clock_of(const struct tw_message *source);

/* A time on that clock as one since 1970; 0 if the clock does not know the time of day. */
static inline int64_t source_clock_time_of_day(const struct tw_source_clock *clock, int64_t time_ns)
{
    return clock->has_wall_offset ? (int64_t)((uint64_t)time_ns + (uint64_t)clock->wall_offset_ns)
                                  : 0;
}

#endif
