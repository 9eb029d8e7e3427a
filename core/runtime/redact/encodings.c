#include "runtime/redact/encodings.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/base64.h>

#include <stdlib.h>

static void add_percent_encoded(struct tw_buffer *out, struct slice value, const char *kept)
{
    for (const char *at = value.start; at < value.end; at++) {
        if (is_alphanumeric(*at) || is_one_of(*at, "-._~") || (*at != ' ' && is_one_of(*at, kept)))
            tw_buffer_add_char(out, *at);
        else if (*at == ' ' && is_one_of(' ', kept))
            tw_buffer_add_char(out, '+');
        else
            tw_buffer_printf(out, "%%%02X", (unsigned char)*at);
    }
}

static void add_percent_decoded(struct tw_buffer *out, struct slice value, const char *marks)
{
    for (const char *at = value.start; at < value.end; at++) {
        if (is_one_of(*at, marks) && value.end - at > 2 &&
            slice_has_only((struct slice){at + 1, at + 3}, DIGITS "abcdefABCDEF")) {
            tw_buffer_add_char(out, (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16));
            at += 2;
        } else {
            tw_buffer_add_char(out, *at);
        }
    }
}

static void add_with_backslashes(struct tw_buffer *out, struct slice value, const char *special)
{
    for (const char *at = value.start; at < value.end; at++) {
        if (is_one_of(*at, special))
            tw_buffer_add_char(out, '\\');
        tw_buffer_add_char(out, (char)(*at == '\n' ? 'n' : *at));
    }
}

static void add_replacing_quotes(struct tw_buffer *out, struct slice value, const char *quote)
{
    for (const char *at = value.start; at < value.end; at++)
        tw_buffer_add(out, *at == '\'' ? quote : at, *at == '\'' ? strlen(quote) : 1);
}

/* As `echo $VALUE` prints it. */
static void add_as_words(struct tw_buffer *out, struct slice value, const char *blanks)
{
    while ((value.start = slice_skip(value, blanks)) < value.end) {
        const char *end = slice_find(value, blanks);

        tw_buffer_add(out, " ", out->length > 0);
        tw_buffer_add(out, value.start, end - value.start);
        value.start = end;
    }
}

bool encode_escaped(struct tw_buffer *out, struct slice value, size_t form)
{
    static const struct {
        void (*add)(struct tw_buffer *out, struct slice value, const char *detail);
        const char *detail;
    } forms[] = {
        {add_percent_decoded, "%"},      {add_percent_encoded, ""},
        {add_percent_encoded, "/"},      {add_percent_encoded, " "},
        {add_percent_encoded, "!*'()"},  {add_with_backslashes, "\"\\\n"},
        {add_with_backslashes, " \\"},   {add_with_backslashes, " !\"$&'()*,;<>?[\\]^`{|}"},
        {add_replacing_quotes, "'\\''"}, {add_replacing_quotes, "'\"'\"'"},
        {add_as_words, BLANKS},
    };

    if (form < TW_COUNT_OF(forms))
        forms[form].add(out, value, forms[form].detail);
    return form < TW_COUNT_OF(forms);
}

static void replace_bytes(struct tw_buffer *text, const char *from, const char *to)
{
    for (size_t i = 0; i < text->length; i++) {
        if (is_one_of(text->data[i], from))
            text->data[i] = to[strchr(from, text->data[i]) - from];
    }
}

bool encode_wholly(struct tw_buffer *out, struct slice value, size_t form)
{
    /* Base64 takes three bytes at a time, and any of the value's first three may start a group. */
    size_t skipped = form / 2, length = slice_length(value);

    if (skipped < 3) {
        tw_base64_encode(out, value.start + skipped, (length - skipped) / 3 * 3);
        replace_bytes(out, form % 2 ? "+/" : "", "-_");
    } else if (skipped == 3) {
        tw_buffer_add_hex_bytes(out, value.start, length);
        replace_bytes(out, form % 2 ? "abcdef" : "", "ABCDEF");
    }
    return skipped <= 3;
}

bool decode_printable(struct tw_buffer *out, struct slice value)
{
    if (tw_base64_decode(out, value.start, slice_length(value)) < 0)
        return false;
    for (size_t i = 0; i < out->length; i++) {
        if ((out->data[i] < ' ' || out->data[i] > '~') && !is_one_of(out->data[i], BLANKS))
            return false;
    }
    return out->length > 0;
}
