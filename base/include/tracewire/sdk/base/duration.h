/* Durations as people write them. */
#ifndef TRACEWIRE_SDK_DURATION_H
#define TRACEWIRE_SDK_DURATION_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For the message about a duration that was refused. */
#define TW_DURATION_FORM "a number and a unit (ns, us, ms, s, m, h, d or w), such as 1.5s"

/*
 * Reads a duration such as "250ms", "1.5 s", "1h30m" or "0", exactly and in any locale. Returns
 * -EINVAL if the text is none, and -ERANGE if it is too long for 63 bits of nanoseconds.
 */
int tw_duration_parse(const char *text, int64_t *nanoseconds);

#ifdef __cplusplus
}
#endif

#endif
