/*
 * Stands between a program's output and libvterm, which hangs or overruns its arrays on some
 * control sequences. Printing a binary file must not take the tracer down with it.
 */
#ifndef TUI_SANITIZER_H
#define TUI_SANITIZER_H

#include <tracewire/sdk/base/buffer.h>

/* All zeros is the start. */
struct sanitizer {
    char held[128]; /* an unfinished control sequence or character */
    size_t held_length;
    char last[4]; /* the character that REP repeats */
    size_t last_length;
    bool in_string;
};

/* Appends what libvterm may have of these bytes, which is only whole characters and sequences. */
void sanitizer_filter(struct sanitizer *sanitizer, const char *bytes, size_t length,
                      struct tw_buffer *out);

#endif
