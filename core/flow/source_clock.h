/* The clock of a source, and whether its times can be compared with another's. */
#ifndef TW_SOURCE_CLOCK_H
#define TW_SOURCE_CLOCK_H

#include <tracewire/message.h>

#include <stdbool.h>

/* All zeros is the clock of a source that says nothing about it. */
struct source_clock {
    char name[32];
    bool has_wall_offset;
    int64_t wall_offset_ns;
};

/* The clock that a TW_STREAM_SOURCE message describes. */
struct source_clock source_clock_of(const struct tw_message *source);

/*
 * Whether the two can be compared: both know the time of day, or they have the same name. If so,
 * `shift` is what to take from a time on `from` to get the same moment on `to`.
 */
bool source_clocks_compare(const struct source_clock *from, const struct source_clock *to,
                           int64_t *shift);

#endif
