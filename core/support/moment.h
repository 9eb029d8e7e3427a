/* A moment as people type it: a date or a time in ISO 8601, or an age. */
#ifndef TW_MOMENT_H
#define TW_MOMENT_H

#include <stdint.h>

/*
 * Gives nanoseconds since 1970, as `now` is. A time without a zone is local. Returns NULL, or the
 * rest of a sentence that says what is wrong with the text.
 */
const char *moment_parse(const char *text, int64_t now, int64_t *moment);

#endif
