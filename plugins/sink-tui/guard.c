#include "guard.h"

#include <stdlib.h>
#include <string.h>

#include "key.h"

#define ESC            '\033'
#define CAN            '\030'
#define SUB            '\032'
#define REPLACEMENT    "\xef\xbf\xbd"
#define ARGUMENT_LIMIT 15
#define DIGIT_LIMIT    4

static void pass_character(struct guard *guard, const char *bytes, size_t length,
                           struct tw_buffer *out)
{
    memcpy(guard->last, bytes, length);
    guard->last_length = length;
    tw_buffer_add(out, bytes, length);
}

/* A whole CSI sequence is held. */
static void pass_csi(const struct guard *guard, struct tw_buffer *out)
{
    size_t arguments = 1, digits = 0;

    for (size_t i = 2; i < guard->held_length; i++) {
        char byte = guard->held[i];

        arguments += byte == ';' || byte == ':';
        digits = byte >= '0' && byte <= '9' ? digits + 1 : 0;
        if (arguments > ARGUMENT_LIMIT || digits > DIGIT_LIMIT)
            return;
    }
    if (guard->held[guard->held_length - 1] != 'b') {
        tw_buffer_add(out, guard->held, guard->held_length);
        return;
    }
    /* libvterm repeats for ever a character that has no width. */
    long count = strtol(guard->held + 2, NULL, 10);
    do
        tw_buffer_add(out, guard->last, guard->last_length);
    while (--count > 0);
}

/* A whole sequence of any other kind is held. */
static void pass_escape(struct guard *guard, struct tw_buffer *out)
{
    char kind = guard->held[1];

    /* Titles, hyperlinks, clipboard writes and the like: a pane has no use for any. */
    guard->in_string = strchr("]P_^Xk", kind) != NULL;
    /* Nor can it draw lines of double size. */
    if (guard->in_string || kind == '#' || guard->held_length > 3)
        return;
    /* libvterm takes these for the start of a longer sequence even after an intermediate byte. */
    if (guard->held_length == 3 && strchr("[]P_^X", guard->held[2]))
        return;
    tw_buffer_add(out, guard->held, guard->held_length);
    /* A restored cursor may be outside a screen that has shrunk. Any CSI brings it back in. */
    if (kind == '8')
        tw_buffer_add_string(out, "\033[?0l");
}

static void continue_sequence(struct guard *guard, char byte, struct tw_buffer *out)
{
    bool is_csi;

    if (guard->held_length < sizeof(guard->held))
        guard->held[guard->held_length++] = byte;
    is_csi = guard->held[1] == '[';
    if (byte < (is_csi ? '@' : '0') || (is_csi && guard->held_length == 2))
        return;
    if (!is_csi)
        pass_escape(guard, out);
    else if (guard->held_length < sizeof(guard->held))
        pass_csi(guard, out);
    guard->held_length = 0;
}

static void continue_character(struct guard *guard, char byte, struct tw_buffer *out)
{
    struct key decoded;

    guard->held[guard->held_length++] = byte;
    if (!key_decode(guard->held, guard->held_length, false, &decoded))
        return;
    if (decoded.code == KEYCODE_UNKNOWN)
        pass_character(guard, REPLACEMENT, strlen(REPLACEMENT), out);
    else
        pass_character(guard, guard->held, guard->held_length, out);
    guard->held_length = 0;
}

static void filter_byte(struct guard *guard, unsigned char byte, struct tw_buffer *out)
{
    bool in_sequence = guard->held_length && guard->held[0] == ESC;

    if (guard->held_length && (in_sequence ? byte >= 0x80 : (byte & 0xc0) != 0x80)) {
        pass_character(guard, REPLACEMENT, strlen(REPLACEMENT), out);
        guard->held_length = 0;
        in_sequence = false;
    }
    if (byte == ESC || byte == CAN || byte == SUB) {
        guard->held[0] = ESC;
        guard->held_length = byte == ESC;
        guard->in_string = false;
    } else if (guard->in_string) {
        guard->in_string = byte != '\a';
    } else if (byte < ' ' || byte == 0x7f) {
        tw_buffer_add_char(out, (char)byte);
    } else if (in_sequence) {
        continue_sequence(guard, (char)byte, out);
    } else {
        continue_character(guard, (char)byte, out);
    }
}

void guard_filter(struct guard *guard, const char *bytes, size_t length, struct tw_buffer *out)
{
    for (size_t i = 0; i < length; i++)
        filter_byte(guard, bytes[i], out);
}
