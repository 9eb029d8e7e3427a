#include <tracewire/sdk/base/base64.h>

#include <errno.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void tw_base64_encode(struct tw_buffer *out, const void *data, size_t length)
{
    const unsigned char *bytes = data;

    for (size_t i = 0; i < length; i += 3) {
        unsigned group = 0;

        for (size_t j = 0; j < 3; j++)
            group = group << 8 | (i + j < length ? bytes[i + j] : 0);
        for (size_t j = 0; j < 4; j++)
            tw_buffer_add_char(out, i + j <= length ? digits[group >> (18 - 6 * j) & 63] : '=');
    }
}

int tw_base64_decode(struct tw_buffer *out, const char *text, size_t length)
{
    unsigned group = 0, bits = 0;

    for (size_t at = 0; at < length && text[at] != '='; at++) {
        const char *digit = memchr(digits, text[at], sizeof(digits) - 1);

        if (!digit && text[at] && strchr(" \t\r\n", text[at]))
            continue;
        if (!digit)
            return -EINVAL;
        group = (group & 0xff) << 6 | (unsigned)(digit - digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            tw_buffer_add_char(out, (char)(group >> bits));
        }
    }
    return out->failed ? -ENOMEM : 0;
}
