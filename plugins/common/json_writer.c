#include "common/json_writer.h"

#include "common/text.h"

#include <math.h>

/* From here on, a reader that keeps numbers as doubles rounds them. */
#define FIRST_INEXACT ((int64_t)1 << 53)

static inline void separate(struct buffer *out)
{
    static const bool needs_no_comma[256] = {
        ['{'] = true, ['['] = true, [':'] = true, [','] = true, [' '] = true, ['\n'] = true,
    };

    if (out->length > 0 && !needs_no_comma[(unsigned char)out->data[out->length - 1]])
        buffer_add_char(out, ',');
}

static inline void start_member(struct buffer *out, const char *key)
{
    separate(out);
    if (key) {
        buffer_add_char(out, '"');
        buffer_add_string(out, key);
        buffer_add_string(out, "\":");
    }
}

/* Whether all eight bytes are printable ASCII other than a quote or a backslash. */
static inline bool word_is_plain(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t outside = word | (word - ones * ' ') | (word + ones);
    uint64_t special = ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);

    return !((outside | special) & ones * 0x80);
}

static inline bool byte_is_plain(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/* Copies as much of the start as needs no escape, and returns its length. */
static inline size_t copy_plain(char *to, const char *from, size_t length)
{
    size_t at = 0;

    for (uint64_t word; at + sizeof(word) <= length; at += sizeof(word)) {
        memcpy(&word, from + at, sizeof(word));
        if (!word_is_plain(word))
            break;
        memcpy(to + at, &word, sizeof(word));
    }
    for (; at < length && byte_is_plain(from[at]); at++)
        to[at] = from[at];
    return at;
}

static void add_escape(struct buffer *out, uint32_t code)
{
    static const char named[] = "\"\\\n\t\r";
    const char *found = code < 0x80 ? memchr(named, (int)code, sizeof(named) - 1) : NULL;
    const unsigned char bytes[] = {code >> 8, code & 0xff};

    buffer_add_char(out, '\\');
    if (found) {
        buffer_add_char(out, "\"\\ntr"[found - named]);
    } else {
        buffer_add_char(out, 'u');
        buffer_add_hex_bytes(out, bytes, sizeof(bytes));
    }
}

/* Adds the inside of a string. False if the bytes turn out not to be UTF-8. */
static bool add_escaped(struct buffer *out, const char *data, size_t length)
{
    for (size_t at = 0; at < length;) {
        uint32_t code;
        size_t size = text_decode(data + at, length - at, &code);

        if (size == 0)
            return false;
        if (code == '"' || code == '\\' || text_is_control(code))
            add_escape(out, code);
        else
            buffer_add(out, data + at, size);
        at += size;

        char *end = buffer_reserve(out, length - at);
        if (!end)
            break;
        size = copy_plain(end, data + at, length - at);
        out->length += size;
        at += size;
    }
    return true;
}

/* Adds a string, or returns false and adds nothing if the bytes are not UTF-8. */
static inline bool add_string(struct buffer *out, const char *data, size_t length)
{
    size_t start = out->length;
    char *end = buffer_reserve(out, length + 2);

    if (!end)
        return true;
    end[0] = '"';

    size_t plain = copy_plain(end + 1, data, length);
    if (plain == length) {
        end[length + 1] = '"';
        out->length = start + length + 2;
        return true;
    }
    out->length = start + 1 + plain;
    if (!add_escaped(out, data + plain, length - plain)) {
        out->length = start;
        return false;
    }
    buffer_add_char(out, '"');
    return true;
}

static void add_bytes(struct buffer *out, const char *data, size_t length)
{
    if (add_string(out, data, length))
        return;
    buffer_add_string(out, "{\"" JSON_FORM_HEX "\":\"");
    buffer_add_hex_bytes(out, data, length);
    buffer_add_string(out, "\"}");
}

static void add_large_int(struct buffer *out, bool negative, uint64_t magnitude)
{
    buffer_add_string(out, "{\"" JSON_FORM_INT "\":\"");
    if (negative)
        buffer_add_char(out, '-');
    buffer_add_string(out, "0x");
    buffer_add_hex(out, magnitude);
    buffer_add_string(out, "\"}");
}

void json_write_null(struct buffer *out, const char *key)
{
    start_member(out, key);
    buffer_add_string(out, "null");
}

void json_write_bool(struct buffer *out, const char *key, bool value)
{
    start_member(out, key);
    buffer_add_string(out, value ? "true" : "false");
}

void json_write_int(struct buffer *out, const char *key, int64_t value)
{
    start_member(out, key);
    buffer_add_int(out, value);
}

void json_write_uint(struct buffer *out, const char *key, uint64_t value)
{
    start_member(out, key);
    buffer_add_uint(out, value);
}

void json_write_real(struct buffer *out, const char *key, double value)
{
    start_member(out, key);
    if (isfinite(value))
        buffer_add_real(out, value);
    else
        buffer_add_string(out, "{\"" JSON_FORM_ERROR "\":\"not a finite number\"}");
}

void json_write_bytes(struct buffer *out, const char *key, const char *data, size_t length)
{
    start_member(out, key);
    add_bytes(out, data, length);
}

void json_write_string(struct buffer *out, const char *key, const char *string)
{
    json_write_bytes(out, key, string, strlen(string));
}

void json_write_open(struct buffer *out, const char *key, char bracket)
{
    start_member(out, key);
    buffer_add_char(out, bracket);
}

void json_write_close(struct buffer *out, char bracket)
{
    buffer_add_char(out, bracket);
}

void json_write_hex_key(struct buffer *out, const char *key, size_t length)
{
    separate(out);
    buffer_add_string(out, "\"" JSON_HEX_KEY);
    buffer_add_hex_bytes(out, key, length);
    buffer_add_string(out, "\":");
}

static bool key_is_reserved(const char *key, size_t length)
{
    static const char *const forms[] = {JSON_FORM_HEX, JSON_FORM_INT, JSON_FORM_PARTIAL,
                                        JSON_FORM_ERROR, JSON_FORM_REDACTED};

    for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
        if (strlen(forms[i]) == length && memcmp(forms[i], key, length) == 0)
            return true;
    }
    return length >= strlen(JSON_HEX_KEY) && memcmp(key, JSON_HEX_KEY, strlen(JSON_HEX_KEY)) == 0;
}

void json_write_key(struct buffer *out, const char *key, size_t length)
{
    separate(out);

    char *end = buffer_reserve(out, length + 3);
    if (!end)
        return;
    if (length > 0 && key[0] != '$' && copy_plain(end + 1, key, length) == length) {
        end[0] = '"';
        end[length + 1] = '"';
        end[length + 2] = ':';
        out->length += length + 3;
    } else if (!key_is_reserved(key, length) && !memchr(key, 0, length) &&
               add_string(out, key, length)) {
        buffer_add_char(out, ':');
    } else {
        json_write_hex_key(out, key, length);
    }
}

static void add_value(struct buffer *out, const struct tw_value *value, int state);

static void add_list(struct buffer *out, const struct tw_value *list)
{
    buffer_add_char(out, '[');
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        separate(out);
        add_value(out, item, tw_value_state(item));
    }
    buffer_add_char(out, ']');
}

static void add_map(struct buffer *out, const struct tw_value *map)
{
    buffer_add_char(out, '{');
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item)) {
        size_t length;
        const char *key = tw_value_key(item, &length);

        json_write_member(out, key, length, item);
    }
    buffer_add_char(out, '}');
}

/* Adds what a value holds, whatever its state. */
static void add_content(struct buffer *out, const struct tw_value *value)
{
    const char *data = "";
    size_t length = 0;
    int64_t number = 0;
    uint64_t large = 0;
    double real = 0;
    int truth = 0;

    switch (tw_value_type(value)) {
    case TW_TYPE_BOOL:
        tw_value_bool(value, &truth);
        json_write_bool(out, NULL, truth);
        break;
    case TW_TYPE_INT:
        tw_value_int(value, &number);
        if (number > -FIRST_INEXACT && number < FIRST_INEXACT)
            buffer_add_int(out, number);
        else
            add_large_int(out, number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number);
        break;
    case TW_TYPE_UINT:
        tw_value_uint(value, &large);
        add_large_int(out, false, large);
        break;
    case TW_TYPE_REAL:
        tw_value_real(value, &real);
        json_write_real(out, NULL, real);
        break;
    case TW_TYPE_BYTES:
        tw_value_bytes(value, &data, &length);
        add_bytes(out, data, length);
        break;
    case TW_TYPE_LIST:
        add_list(out, value);
        break;
    case TW_TYPE_MAP:
        add_map(out, value);
        break;
    default:
        buffer_add_string(out, "null");
    }
}

static void add_value(struct buffer *out, const struct tw_value *value, int state)
{
    switch (state) {
    case TW_OK:
        add_content(out, value);
        return;
    case TW_PARTIAL:
        buffer_add_string(out, "{\"" JSON_FORM_PARTIAL "\":");
        add_content(out, value);
        json_write_string(out, "reason", tw_value_reason(value));
        break;
    case TW_REDACTED:
        buffer_add_string(out, "{\"" JSON_FORM_REDACTED "\":");
        add_content(out, value);
        break;
    case TW_ERROR:
        buffer_add_char(out, '{');
        json_write_string(out, JSON_FORM_ERROR, tw_value_reason(value));
        break;
    default:
        buffer_add_string(out, "null");
        return;
    }
    buffer_add_char(out, '}');
}

void json_write_value(struct buffer *out, const char *key, const struct tw_value *value)
{
    int state = tw_value_state(value);

    if (state != TW_ABSENT) {
        start_member(out, key);
        add_value(out, value, state);
    }
}

void json_write_member(struct buffer *out, const char *key, size_t length,
                       const struct tw_value *value)
{
    int state = tw_value_state(value);

    if (state != TW_ABSENT) {
        json_write_key(out, key, length);
        add_value(out, value, state);
    }
}
