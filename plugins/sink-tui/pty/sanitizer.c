#include "pty/sanitizer.h"

#include "screen/key.h"

#include <stdlib.h>
#include <string.h>

#define ESC            '\033'
#define CAN            '\030'
#define SUB            '\032'
#define REPLACEMENT    "\xef\xbf\xbd"
#define ARGUMENT_LIMIT 15
#define DIGIT_LIMIT    4

static void pass_character(struct sanitizer *sanitizer, const char *bytes, size_t length,
                           struct tw_buffer *out)
{
    memcpy(sanitizer->last, bytes, length);
    sanitizer->last_length = length;
    tw_buffer_add(out, bytes, length);
}

/* A whole CSI sequence is held. */
static void pass_csi(const struct sanitizer *sanitizer, struct tw_buffer *out)
{
    size_t arguments = 1, digits = 0;

    for (size_t i = 2; i < sanitizer->held_length; i++) {
        char byte = sanitizer->held[i];

        arguments += byte == ';' || byte == ':';
        digits = byte >= '0' && byte <= '9' ? digits + 1 : 0;
        if (arguments > ARGUMENT_LIMIT || digits > DIGIT_LIMIT)
            return;
    }
    if (sanitizer->held[sanitizer->held_length - 1] != 'b') {
        tw_buffer_add(out, sanitizer->held, sanitizer->held_length);
        return;
    }
    /* libvterm repeats for ever a character that has no width. */
    long count = strtol(sanitizer->held + 2, NULL, 10);
    do
        tw_buffer_add(out, sanitizer->last, sanitizer->last_length);
    while (--count > 0);
}

/* A whole sequence of any other kind is held. */
static void pass_escape(struct sanitizer *sanitizer, struct tw_buffer *out)
{
    char kind = sanitizer->held[1];

    /* Titles, hyperlinks, clipboard writes and the like: a pane has no use for any. */
    sanitizer->in_string = strchr("]P_^Xk", kind) != NULL;
    /* Nor can it draw lines of double size. */
    if (sanitizer->in_string || kind == '#' || sanitizer->held_length > 3)
        return;
    /* libvterm takes these for the start of a longer sequence even after an intermediate byte. */
    if (sanitizer->held_length == 3 && strchr("[]P_^X", sanitizer->held[2]))
        return;
    tw_buffer_add(out, sanitizer->held, sanitizer->held_length);
    /* A restored cursor may be outside a screen that has shrunk. Any CSI brings it back in. */
    if (kind == '8')
        tw_buffer_add_string(out, "\033[?0l");
}

static void continue_sequence(struct sanitizer *sanitizer, char byte, struct tw_buffer *out)
{
    bool is_csi;

    if (sanitizer->held_length < sizeof(sanitizer->held))
        sanitizer->held[sanitizer->held_length++] = byte;
    is_csi = sanitizer->held[1] == '[';
    if (byte < (is_csi ? '@' : '0') || (is_csi && sanitizer->held_length == 2))
        return;
    if (!is_csi)
        pass_escape(sanitizer, out);
    else if (sanitizer->held_length < sizeof(sanitizer->held))
        pass_csi(sanitizer, out);
    sanitizer->held_length = 0;
}

static void continue_character(struct sanitizer *sanitizer, char byte, struct tw_buffer *out)
{
    struct key decoded;

    sanitizer->held[sanitizer->held_length++] = byte;
    if (!key_decode(sanitizer->held, sanitizer->held_length, false, &decoded))
        return;
    if (decoded.code == KEYCODE_UNKNOWN)
        pass_character(sanitizer, REPLACEMENT, strlen(REPLACEMENT), out);
    else
        pass_character(sanitizer, sanitizer->held, sanitizer->held_length, out);
    sanitizer->held_length = 0;
}

static void filter_byte(struct sanitizer *sanitizer, unsigned char byte, struct tw_buffer *out)
{
    bool in_sequence = sanitizer->held_length && sanitizer->held[0] == ESC;

    if (sanitizer->held_length && (in_sequence ? byte >= 0x80 : (byte & 0xc0) != 0x80)) {
        pass_character(sanitizer, REPLACEMENT, strlen(REPLACEMENT), out);
        sanitizer->held_length = 0;
        in_sequence = false;
    }
    if (byte == ESC || byte == CAN || byte == SUB) {
        sanitizer->held[0] = ESC;
        sanitizer->held_length = byte == ESC;
        sanitizer->in_string = false;
    } else if (sanitizer->in_string) {
        sanitizer->in_string = byte != '\a';
    } else if (byte < ' ' || byte == 0x7f) {
        tw_buffer_add_char(out, (char)byte);
    } else if (in_sequence) {
        continue_sequence(sanitizer, (char)byte, out);
    } else {
        continue_character(sanitizer, (char)byte, out);
    }
}

void sanitizer_filter(struct sanitizer *sanitizer, const char *bytes, size_t length,
                      struct tw_buffer *out)
{
    for (size_t i = 0; i < length; i++)
        filter_byte(sanitizer, bytes[i], out);
}
