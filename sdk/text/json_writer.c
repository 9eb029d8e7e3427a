#include <tracewire/sdk/text/json_writer.h>

#include <tracewire/sdk/base/scan.h>
#include <tracewire/sdk/text/text.h>

#include <math.h>

/* From here on, a reader that keeps numbers as doubles rounds them. */
#define FIRST_INEXACT ((int64_t)1 << 53)

static inline bool is_exact(int64_t number)
{
    return number > -FIRST_INEXACT && number < FIRST_INEXACT;
}

static inline void separate(struct tw_buffer *out)
{
    static const bool needs_no_comma[256] = {
        ['{'] = true, ['['] = true, [':'] = true, [','] = true, [' '] = true, ['\n'] = true,
    };

    if (out->length > 0 && !needs_no_comma[(unsigned char)out->data[out->length - 1]])
        tw_buffer_add_char(out, ',');
}

static inline void start_member(struct tw_buffer *out, const char *key)
{
    separate(out);
    if (key) {
        tw_buffer_add_char(out, '"');
        tw_buffer_add_string(out, key);
        tw_buffer_add_string(out, "\":");
    }
}

/* Finds a byte that cannot stand in a string without a closer look. */
static inline uint64_t scan_special(uint64_t word)
{
    return tw_scan_unprintable(word) | tw_scan_byte(word, '"') | tw_scan_byte(word, '\\');
}

/* Adds a string and that many bytes of `":`, unless the string has a special byte. */
__attribute__((always_inline)) static inline bool add_plain(struct tw_buffer *out, const char *data,
                                                            size_t length, size_t closing)
{
    char *end = tw_buffer_reserve(out, length + 3);

    if (!end)
        return true;
    if (!tw_scan_copy(end + 1, data, length, scan_special))
        return false;
    end[0] = '"';
    end[length + 1] = '"';
    end[length + 2] = ':';
    out->length += 1 + length + closing;
    return true;
}

static void add_escape(struct tw_buffer *out, uint32_t code)
{
    static const char named[] = "\"\\\n\t\r";
    const char *found = code < 0x80 ? memchr(named, (int)code, sizeof(named) - 1) : NULL;
    const unsigned char bytes[] = {code >> 8, code & 0xff};

    tw_buffer_add_char(out, '\\');
    if (found) {
        tw_buffer_add_char(out, "\"\\ntr"[found - named]);
    } else {
        tw_buffer_add_char(out, 'u');
        tw_buffer_add_hex_bytes(out, bytes, sizeof(bytes));
    }
}

/* Adds a string, or returns false and adds nothing if the bytes are not UTF-8. */
static bool add_escaped(struct tw_buffer *out, const char *data, size_t length)
{
    size_t start = out->length, done = 0;

    tw_buffer_add_char(out, '"');
    for (size_t at = 0, size; at < length; at += size) {
        uint32_t code = (unsigned char)data[at];

        size = 1;
        if (code >= ' ' && code <= '~' && code != '"' && code != '\\')
            continue;
        size = tw_text_decode(data + at, length - at, &code);
        if (size == 0) {
            out->length = start;
            return false;
        }
        if (size == 1 || tw_text_is_control(code)) {
            tw_buffer_add(out, data + done, at - done);
            add_escape(out, code);
            done = at + size;
        }
    }
    tw_buffer_add(out, data + done, length - done);
    tw_buffer_add_char(out, '"');
    return true;
}

static void add_bytes(struct tw_buffer *out, const char *data, size_t length)
{
    if (add_plain(out, data, length, 1) || add_escaped(out, data, length))
        return;
    tw_buffer_add_string(out, "{\"" TW_JSON_FORM_HEX "\":\"");
    tw_buffer_add_hex_bytes(out, data, length);
    tw_buffer_add_string(out, "\"}");
}

static void add_large_int(struct tw_buffer *out, bool negative, uint64_t magnitude)
{
    tw_buffer_add_string(out, "{\"" TW_JSON_FORM_INT "\":\"");
    if (negative)
        tw_buffer_add_char(out, '-');
    tw_buffer_add_string(out, "0x");
    tw_buffer_add_hex(out, magnitude);
    tw_buffer_add_string(out, "\"}");
}

void tw_json_write_null(struct tw_buffer *out, const char *key)
{
    start_member(out, key);
    tw_buffer_add_string(out, "null");
}

void tw_json_write_bool(struct tw_buffer *out, const char *key, bool value)
{
    start_member(out, key);
    tw_buffer_add_string(out, value ? "true" : "false");
}

void tw_json_write_int(struct tw_buffer *out, const char *key, int64_t value)
{
    start_member(out, key);
    tw_buffer_add_int(out, value);
}

void tw_json_write_uint(struct tw_buffer *out, const char *key, uint64_t value)
{
    start_member(out, key);
    tw_buffer_add_uint(out, value);
}

void tw_json_write_real(struct tw_buffer *out, const char *key, double value)
{
    start_member(out, key);
    if (isfinite(value))
        tw_buffer_add_real(out, value);
    else
        tw_buffer_add_string(out, "{\"" TW_JSON_FORM_ERROR "\":\"not a finite number\"}");
}

void tw_json_write_bytes(struct tw_buffer *out, const char *key, const char *data, size_t length)
{
    start_member(out, key);
    add_bytes(out, data, length);
}

void tw_json_write_string(struct tw_buffer *out, const char *key, const char *string)
{
    tw_json_write_bytes(out, key, string, strlen(string));
}

/* Leaves the object open. */
static void add_redacted(struct tw_buffer *out, const char *text, size_t length)
{
    const char *mark = memmem(text, length, TW_REDACTED_MARK, strlen(TW_REDACTED_MARK));
    size_t before = mark ? (size_t)(mark - text) : length;
    size_t after = before + strlen(TW_REDACTED_MARK);

    tw_buffer_add_char(out, '{');
    tw_json_write_bytes(out, TW_JSON_FORM_REDACTED, text, before);
    if (after < length)
        tw_json_write_bytes(out, TW_JSON_REST, text + after, length - after);
}

void tw_json_write_redacted(struct tw_buffer *out, const char *key, const char *text, size_t length)
{
    start_member(out, key);
    add_redacted(out, text, length);
    tw_buffer_add_char(out, '}');
}

void tw_json_write_open(struct tw_buffer *out, const char *key, char bracket)
{
    start_member(out, key);
    tw_buffer_add_char(out, bracket);
}

void tw_json_write_close(struct tw_buffer *out, char bracket)
{
    tw_buffer_add_char(out, bracket);
}

void tw_json_write_hex_key(struct tw_buffer *out, const char *key, size_t length)
{
    separate(out);
    tw_buffer_add_string(out, "\"" TW_JSON_HEX_KEY);
    tw_buffer_add_hex_bytes(out, key, length);
    tw_buffer_add_string(out, "\":");
}

static bool key_is_reserved(const char *key, size_t length)
{
    static const char *const forms[] = {TW_JSON_FORM_HEX, TW_JSON_FORM_INT, TW_JSON_FORM_PARTIAL,
                                        TW_JSON_FORM_ERROR, TW_JSON_FORM_REDACTED};

    for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
        if (strlen(forms[i]) == length && memcmp(forms[i], key, length) == 0)
            return true;
    }
    return length >= strlen(TW_JSON_HEX_KEY) &&
           memcmp(key, TW_JSON_HEX_KEY, strlen(TW_JSON_HEX_KEY)) == 0;
}

static void add_awkward_key(struct tw_buffer *out, const char *key, size_t length)
{
    if (!key_is_reserved(key, length) && !memchr(key, 0, length) && add_escaped(out, key, length))
        tw_buffer_add_char(out, ':');
    else
        tw_json_write_hex_key(out, key, length);
}

__attribute__((always_inline)) static inline void add_key(struct tw_buffer *out, const char *key,
                                                          size_t length)
{
    separate(out);
    if (length == 0 || key[0] == '$' || !add_plain(out, key, length, 2))
        add_awkward_key(out, key, length);
}

void tw_json_write_key(struct tw_buffer *out, const char *key, size_t length)
{
    add_key(out, key, length);
}

static void add_value(struct tw_buffer *out, const struct tw_value *value, int state);

/* Adds a string or a small integer in good state, as most values are. False for any other. */
static inline bool add_simple(struct tw_buffer *out, const struct tw_value *value)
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
        tw_buffer_add_int(out, number);
        return true;
    }
    return false;
}

static void add_list(struct tw_buffer *out, const struct tw_value *list)
{
    tw_buffer_add_char(out, '[');
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        separate(out);
        if (!add_simple(out, item))
            add_value(out, item, tw_value_state(item));
    }
    tw_buffer_add_char(out, ']');
}

static void add_map(struct tw_buffer *out, const struct tw_value *map)
{
    tw_buffer_add_char(out, '{');
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item)) {
        size_t length;
        const char *key = tw_value_key(item, &length);

        tw_json_write_member(out, key, length, item);
    }
    tw_buffer_add_char(out, '}');
}

/* Adds what a value holds, whatever its state. */
static void add_content(struct tw_buffer *out, const struct tw_value *value)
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
        tw_json_write_bool(out, NULL, truth);
        break;
    case TW_TYPE_INT:
        tw_value_int(value, &number);
        if (is_exact(number))
            tw_buffer_add_int(out, number);
        else
            add_large_int(out, number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number);
        break;
    case TW_TYPE_UINT:
        tw_value_uint(value, &large);
        add_large_int(out, false, large);
        break;
    case TW_TYPE_REAL:
        tw_value_real(value, &real);
        tw_json_write_real(out, NULL, real);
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
        tw_buffer_add_string(out, "null");
    }
}

/* Leaves the object open. */
static void add_redacted_value(struct tw_buffer *out, const struct tw_value *value)
{
    const char *text;
    size_t length;

    if (tw_value_text(value, &text, &length) == TW_REDACTED) {
        add_redacted(out, text, length);
    } else {
        tw_buffer_add_string(out, "{\"" TW_JSON_FORM_REDACTED "\":");
        add_content(out, value);
    }
    if (*tw_value_variables(value))
        tw_json_write_string(out, TW_JSON_VARIABLES, tw_value_variables(value));
    if (*tw_value_reason(value))
        tw_json_write_string(out, TW_JSON_REASON, tw_value_reason(value));
}

static void add_value(struct tw_buffer *out, const struct tw_value *value, int state)
{
    switch (state) {
    case TW_OK:
        add_content(out, value);
        return;
    case TW_PARTIAL:
        tw_buffer_add_string(out, "{\"" TW_JSON_FORM_PARTIAL "\":");
        add_content(out, value);
        tw_json_write_string(out, TW_JSON_REASON, tw_value_reason(value));
        break;
    case TW_REDACTED:
        add_redacted_value(out, value);
        break;
    case TW_ERROR:
        tw_buffer_add_char(out, '{');
        tw_json_write_string(out, TW_JSON_FORM_ERROR, tw_value_reason(value));
        break;
    default:
        tw_buffer_add_string(out, "null");
        return;
    }
    tw_buffer_add_char(out, '}');
}

void tw_json_write_value(struct tw_buffer *out, const char *key, const struct tw_value *value)
{
    int state = tw_value_state(value);

    if (state != TW_ABSENT) {
        start_member(out, key);
        add_value(out, value, state);
    }
}

void tw_json_write_member(struct tw_buffer *out, const char *key, size_t length,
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
