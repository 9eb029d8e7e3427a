#include <tracewire/sdk/text/text.h>

#include <tracewire/sdk/base/scan.h>

bool tw_text_is_control(uint32_t code)
{
    if (code < 0xa0)
        return code < 0x20 || code >= 0x7f;
    /* The line and paragraph separators, and Unicode's Bidi_Control characters. */
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* How many bytes at the start need no escape. */
static size_t printable_length(const char *data, size_t length)
{
    size_t at = 0;
    uint32_t code;

    while (at < length) {
        if (data[at] >= ' ' && data[at] <= '~') {
            at++;
            continue;
        }

        size_t size = tw_text_decode(data + at, length - at, &code);
        if (size == 0 || tw_text_is_control(code))
            break;
        at += size;
    }
    return at;
}

static void escape_byte(struct tw_buffer *out, char byte)
{
    static const char named[] = "\n\t\r\033\\'";
    const char *found = memchr(named, byte, sizeof(named) - 1);

    tw_buffer_add_char(out, '\\');
    if (found) {
        tw_buffer_add_char(out, "ntre\\'"[found - named]);
    } else {
        tw_buffer_add_char(out, 'x');
        tw_buffer_add_hex_bytes(out, &byte, 1);
    }
}

__attribute__((noinline)) static void escape_each(struct tw_buffer *out, const char *data,
                                                  size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t run = printable_length(data + at, length - at);

        tw_buffer_add(out, data + at, run);
        at += run;
        if (at < length)
            escape_byte(out, data[at++]);
    }
}

void tw_text_escape(struct tw_buffer *out, const char *data, size_t length)
{
    char *end = tw_buffer_reserve(out, length);

    if (end && tw_scan_copy(end, data, length, tw_scan_unprintable))
        out->length += length;
    else
        escape_each(out, data, length);
}

static bool is_bare_word(const char *data, size_t length)
{
    /* A bit for each of the letters, the digits and %+,-./:=@_ */
    static const uint64_t bare[4] = {0x27fff82000000000, 0x07fffffe87ffffff};

    for (size_t at = 0; at < length; at++) {
        unsigned char byte = (unsigned char)data[at];

        if (!(bare[byte / 64] >> byte % 64 & 1))
            return false;
    }
    return length > 0;
}

static void quote_plainly(struct tw_buffer *out, const char *data, size_t length)
{
    tw_buffer_add_char(out, '\'');
    for (size_t at = 0; at < length; at++) {
        if (data[at] == '\'')
            tw_buffer_add_string(out, "'\\''");
        else
            tw_buffer_add_char(out, data[at]);
    }
    tw_buffer_add_char(out, '\'');
}

static void quote_with_escapes(struct tw_buffer *out, const char *data, size_t length)
{
    size_t start = 0;

    tw_buffer_add_string(out, "$'");
    for (size_t at = 0; at < length; at++) {
        /* After \', history expansion can take a ! to be outside the quotes. */
        if (data[at] == '\\' || data[at] == '\'' || data[at] == '!') {
            tw_text_escape(out, data + start, at - start);
            escape_byte(out, data[at]);
            start = at + 1;
        }
    }
    tw_text_escape(out, data + start, length - start);
    tw_buffer_add_char(out, '\'');
}

void tw_text_quote(struct tw_buffer *out, const char *data, size_t length)
{
    if (is_bare_word(data, length))
        tw_buffer_add(out, data, length);
    else if (printable_length(data, length) == length)
        quote_plainly(out, data, length);
    else
        quote_with_escapes(out, data, length);
}
