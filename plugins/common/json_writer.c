#include "common/json_writer.h"

#include "common/scan.h"
#include "common/text.h"

#include <math.h>

/* From here on, a reader that keeps numbers as doubles rounds them. */
#define FIRST_INEXACT ((int64_t)1 << 53)

static inline bool is_exact(int64_t number)
{
    return number > -FIRST_INEXACT && number < FIRST_INEXACT;
}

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

/* Finds a byte that cannot stand in a string without a closer look. */
static inline uint64_t scan_special(uint64_t word)
{
    return scan_unprintable(word) | scan_byte(word, '"') | scan_byte(word, '\\');
}

/* Adds a string and that many bytes of `":`, unless the string has a special byte. */
__attribute__((always_inline)) static inline bool add_plain(struct buffer *out, const char *data,
                                                            size_t length, size_t closing)
{
    char *end = buffer_reserve(out, length + 3);

    if (!end)
        return true;
    if (!scan_copy(end + 1, data, length, scan_special))
        return false;
    end[0] = '"';
    end[length + 1] = '"';
    end[length + 2] = ':';
    out->length += 1 + length + closing;
    return true;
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

/* Adds a string, or returns false and adds nothing if the bytes are not UTF-8. */
static bool add_escaped(struct buffer *out, const char *data, size_t length)
{
    size_t start = out->length, done = 0;

    buffer_add_char(out, '"');
    for (size_t at = 0, size; at < length; at += size) {
        uint32_t code = (unsigned char)data[at];

        size = 1;
        if (code >= ' ' && code <= '~' && code != '"' && code != '\\')
            continue;
        size = text_decode(data + at, length - at, &code);
        if (size == 0) {
            out->length = start;
            return false;
        }
        if (size == 1 || text_is_control(code)) {
            buffer_add(out, data + done, at - done);
            add_escape(out, code);
            done = at + size;
        }
    }
    buffer_add(out, data + done, length - done);
    buffer_add_char(out, '"');
    return true;
}

static void add_bytes(struct buffer *out, const char *data, size_t length)
{
    if (add_plain(out, data, length, 1) || add_escaped(out, data, length))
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

static void add_awkward_key(struct buffer *out, const char *key, size_t length)
{
    if (!key_is_reserved(key, length) && !memchr(key, 0, length) && add_escaped(out, key, length))
        buffer_add_char(out, ':');
    else
        json_write_hex_key(out, key, length);
}

__attribute__((always_inline)) static inline void add_key(struct buffer *out, const char *key,
                                                          size_t length)
{
    separate(out);
    if (length == 0 || key[0] == '$' || !add_plain(out, key, length, 2))
        add_awkward_key(out, key, length);
}

void json_write_key(struct buffer *out, const char *key, size_t length)
{
    add_key(out, key, length);
}

static void add_value(struct buffer *out, const struct tw_value *value, int state);

/* Adds a string or a small integer in good state, as most values are. False for any other. */
static inline bool add_simple(struct buffer *out, const struct tw_value *value)
{
    int type = tw_value_type(value);
    const char *data;
    size_t length;
    int64_t number;

    if (type == TW_TYPE_BYTES && tw_value_bytes(value, &data, &length) == TW_OK) {
        add_bytes(out, data, length);
        return true;
    }
    if (type == TW_TYPE_INT && tw_value_int(value, &number) == TW_OK && is_exact(number)) {
        buffer_add_int(out, number);
        return true;
    }
    return false;
}

static void add_list(struct buffer *out, const struct tw_value *list)
{
    buffer_add_char(out, '[');
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        separate(out);
        if (!add_simple(out, item))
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
        if (is_exact(number))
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
    size_t start = out->length;

    add_key(out, key, length);
    if (add_simple(out, value))
        return;

    int state = tw_value_state(value);
    if (state == TW_ABSENT)
        out->length = start;
    else
        add_value(out, value, state);
}
