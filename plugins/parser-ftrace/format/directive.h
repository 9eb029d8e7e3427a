/* One conversion of the kernel's printf, such as %-8lu or %pS: reads it, and prints by it. */
#ifndef FTRACE_FORMAT_DIRECTIVE_H
#define FTRACE_FORMAT_DIRECTIVE_H

#include "base/span.h"

#include <tracewire/sdk/base/buffer.h>

/* The kernel cuts a line well before this. */
#define DIRECTIVE_TEXT_LIMIT 16384

#define AMOUNT_NONE (-1)
#define AMOUNT_STAR (-2)

struct directive {
    bool left_justified;
    bool zero_padded;
    bool alternate;
    char sign;     /* '+' or ' ' to put before a number that is not negative; else 0 */
    int32_t width; /* or one of the two above, as is the precision */
    int32_t precision;
    uint32_t size; /* of its integer; 0 for a long */
    char letter;
    char extension[8]; /* the letters and digits after %p */
};

/* Takes what follows a '%', and returns whether that has a letter. */
bool directive_take(struct span *text, struct directive *directive);

bool directive_is_integer(const struct directive *directive);

/* Adds the low `size` bytes of `bits`, as one of the letters "diuoxX". */
void directive_add_integer(struct tw_buffer *out, const struct directive *directive, uint64_t bits,
                           uint32_t size);

/* Adds the text, cut to the precision and padded to the width. */
void directive_add_text(struct tw_buffer *out, const struct directive *directive, struct span text);

#endif
