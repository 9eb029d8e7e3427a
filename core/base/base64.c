#include "base/base64.h"

#include <stdlib.h>
#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char *base64_encode(const char *text)
{
    size_t length = strlen(text);
    char *encoded = calloc((length + 2) / 3 * 4 + 1, 1), *out = encoded;

    for (size_t i = 0; encoded && i < length; i += 3) {
        unsigned group = 0;

        for (size_t j = 0; j < 3; j++)
            group = group << 8 | (i + j < length ? (unsigned char)text[i + j] : 0);
        for (size_t j = 0; j < 4; j++)
            *out++ = i + j <= length ? digits[group >> (18 - 6 * j) & 63] : '=';
    }
    return encoded;
}

bool base64_decode(char *text, size_t *length)
{
    unsigned group = 0, bits = 0;

    *length = 0;
    for (const char *in = text; *in && *in != '='; in++) {
        const char *digit = strchr(digits, *in);

        if (*in == ' ' || *in == '\n')
            continue;
        if (!digit)
            return false;
        group = (group & 0xff) << 6 | (unsigned)(digit - digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            text[(*length)++] = (char)(group >> bits);
        }
    }
    text[*length] = '\0';
    return true;
}
