#include "value_builder.h"

#include <tracewire/sdk/text/json_writer.h>

#include <stdlib.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

static bool build_value(struct tw_builder *builder, const char *key, json_t *json);

bool value_read_int(const json_t *json, int64_t *number)
{
    double real = json_real_value(json);

    if (json_is_integer(json)) {
        *number = json_integer_value(json);
        return true;
    }
    if (!json_is_real(json) || real < -0x1p63 || real >= 0x1p63 || (double)(int64_t)real != real)
        return false;
    *number = (int64_t)real;
    return true;
}

const char *value_read_name(const json_t *json)
{
    const char *text = json_string_value(json);

    return text && strlen(text) == json_string_length(json) ? text : NULL;
}

static bool is_hex(const char *text)
{
    return text && strlen(text) % 2 == 0 && text[strspn(text, HEX_DIGITS)] == '\0';
}

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

/* The bytes, with a NUL after them, to be freed; NULL without memory. */
static char *decode_hex(const char *text, size_t *length)
{
    *length = strlen(text) / 2;

    char *bytes = malloc(*length + 1);
    if (!bytes)
        return NULL;
    for (size_t i = 0; i < *length; i++)
        bytes[i] = (char)(digit_value(text[2 * i]) << 4 | digit_value(text[2 * i + 1]));
    bytes[*length] = '\0';
    return bytes;
}

static bool build_hex(struct tw_builder *builder, const char *key, const char *text)
{
    size_t length;
    char *bytes = decode_hex(text, &length);

    if (!bytes)
        return false;
    tw_build_bytes(builder, key, bytes, length);
    free(bytes);
    return true;
}

/* Returns false, and adds nothing, unless the text is like "0x1f" or "-0x1f" and fits. */
static bool build_large_int(struct tw_builder *builder, const char *key, const char *text)
{
    bool negative = text && text[0] == '-';

    if (!text || strncmp(text + negative, "0x", 2) != 0)
        return false;

    const char *digits = text + negative + 2;
    size_t count = strspn(digits, HEX_DIGITS);
    if (count == 0 || count > 16 || digits[count] != '\0')
        return false;

    uint64_t magnitude = strtoull(digits, NULL, 16);
    if (!negative)
        tw_build_uint(builder, key, magnitude);
    else if (magnitude <= (uint64_t)INT64_MAX + 1)
        tw_build_int(builder, key, (int64_t)-magnitude);
    else
        return false;
    return true;
}

static const char *hex_of(const json_t *json)
{
    const char *text = value_read_name(json_object_get(json, TW_JSON_FORM_HEX));

    return json_object_size(json) == 1 && is_hex(text) ? text : NULL;
}

static bool is_reason(const json_t *json)
{
    return json_is_string(json) || hex_of(json);
}

/* Gives the last value a state. `reason` is a string, the form for bytes, or NULL. */
static bool mark(struct tw_builder *builder, int state, const json_t *reason)
{
    size_t length;
    char *bytes = NULL;

    if (hex_of(reason) && !(bytes = decode_hex(hex_of(reason), &length)))
        return false;
    tw_build_mark(builder, state, bytes ? bytes : reason ? json_string_value(reason) : "");
    free(bytes);
    return true;
}

static bool build_map(struct tw_builder *builder, const char *key, json_t *object)
{
    bool has_memory = true;

    tw_build_map(builder, key);
    for (void *at = json_object_iter(object); at && has_memory;
         at = json_object_iter_next(object, at))
        has_memory =
            value_build_member(builder, json_object_iter_key(at), json_object_iter_value(at));
    tw_build_close(builder);
    return has_memory;
}

static bool build_object(struct tw_builder *builder, const char *key, json_t *object)
{
    size_t size = json_object_size(object);
    json_t *inner;

    if (size == 0 || size > 2)
        return build_map(builder, key, object);

    const json_t *reason = json_object_get(object, "reason");
    if (size == 1 || is_reason(reason)) {
        if ((inner = json_object_get(object, TW_JSON_FORM_PARTIAL)))
            return build_value(builder, key, inner) && mark(builder, TW_PARTIAL, reason);
        if ((inner = json_object_get(object, TW_JSON_FORM_REDACTED)))
            return build_value(builder, key, inner) && mark(builder, TW_REDACTED, reason);
    }
    if (size == 1 && is_reason(inner = json_object_get(object, TW_JSON_FORM_ERROR))) {
        tw_build_null(builder, key);
        return mark(builder, TW_ERROR, inner);
    }
    if (hex_of(object))
        return build_hex(builder, key, hex_of(object));
    if (size == 1 &&
        build_large_int(builder, key, value_read_name(json_object_get(object, TW_JSON_FORM_INT))))
        return true;
    return build_map(builder, key, object);
}

static bool build_list(struct tw_builder *builder, const char *key, const json_t *array)
{
    size_t count = json_array_size(array);
    bool has_memory = true;

    tw_build_list(builder, key);
    for (size_t i = 0; i < count && has_memory; i++)
        has_memory = build_value(builder, NULL, json_array_get(array, i));
    tw_build_close(builder);
    return has_memory;
}

static bool build_value(struct tw_builder *builder, const char *key, json_t *json)
{
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        return build_object(builder, key, json);
    case JSON_ARRAY:
        return build_list(builder, key, json);
    case JSON_STRING:
        tw_build_bytes(builder, key, json_string_value(json), json_string_length(json));
        break;
    case JSON_INTEGER:
        tw_build_int(builder, key, json_integer_value(json));
        break;
    case JSON_REAL:
        tw_build_real(builder, key, json_real_value(json));
        break;
    case JSON_TRUE:
    case JSON_FALSE:
        tw_build_bool(builder, key, json_is_true(json));
        break;
    case JSON_NULL:
        tw_build_null(builder, key);
        break;
    }
    return true;
}

bool value_build_member(struct tw_builder *builder, const char *key, json_t *json)
{
    const size_t prefix_length = strlen(TW_JSON_HEX_KEY);
    size_t length;

    if (strncmp(key, TW_JSON_HEX_KEY, prefix_length) != 0 || !is_hex(key + prefix_length))
        return build_value(builder, key, json);

    char *decoded = decode_hex(key + prefix_length, &length);
    bool has_memory =
        decoded && build_value(builder, strlen(decoded) == length ? decoded : key, json);

    free(decoded);
    return has_memory;
}
