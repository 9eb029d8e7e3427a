/* Times and durations in nanoseconds, as messages have them. */
#ifndef TRACEWIRE_SDK_CLOCK_H
#define TRACEWIRE_SDK_CLOCK_H

#include <stdint.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Under strict C99, <time.h> does not declare it. */
struct timespec;

#define TW_MICROSECOND INT64_C(1000)
#define TW_MILLISECOND INT64_C(1000000)
#define TW_SECOND      INT64_C(1000000000)
#define TW_NEVER       INT64_MAX

/* The monotonic clock, which is also the one that the backends use. */
int64_t tw_clock_now(void);

/* What to add to a time on that clock to get the time since 1970. */
int64_t tw_clock_wall_offset(void);

/* A time beyond the year 2262, which a file may have, wraps around. */
int64_t tw_clock_from_timespec(struct timespec time);
struct timespec tw_clock_to_timespec(int64_t time_ns);

#ifdef __cplusplus
}
#endif

#endif
