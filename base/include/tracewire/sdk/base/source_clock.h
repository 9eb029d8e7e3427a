/* The clock of a source, and whether its times can be compared with another's. */
#ifndef TRACEWIRE_SDK_SOURCE_CLOCK_H
#define TRACEWIRE_SDK_SOURCE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All zeros is the clock of a source that says nothing about it. */
struct tw_source_clock {
    char name[32];
    bool has_wall_offset;
    int64_t wall_offset_ns;
};

/* From the fields clock and wall_offset_ns of a source's first message. Either may be NULL. */
struct tw_source_clock tw_source_clock_make(const char *name, const int64_t *wall_offset_ns);

/*
 * Whether both know the time of day, or else have the same name. If so, `shift` is what to take
 * from a time on `from` to get the same moment on `to`.
 */
bool tw_source_clocks_convert(const struct tw_source_clock *from, const struct tw_source_clock *to,
                              int64_t *shift);

/* Whether their times compare as they are. After a reboot, a clock of the same name is another. */
bool tw_source_clocks_same(const struct tw_source_clock *one, const struct tw_source_clock *other);

#ifdef __cplusplus
}
#endif

#endif
