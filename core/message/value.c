/* Reading values. */
#include "message/layout.h"

#include <tracewire/sdk/base/words.h>

#include <string.h>

static bool has_items(const struct tw_value *value)
{
    return value && (value->type == TW_TYPE_LIST || value->type == TW_TYPE_MAP);
}

/* What a getter for that type returns. */
static int state_as(const struct tw_value *value, int type)
{
    if (!value)
        return TW_ABSENT;
    if (value->state >= TW_ERROR || value->type == type)
        return value->state;
    return TW_WRONG_TYPE;
}

static int read_word(const struct tw_value *value, int type, void *out)
{
    int state = state_as(value, type);

    if (state < TW_ERROR)
        memcpy(out, value_content(value), sizeof(uint64_t));
    return state;
}

int tw_value_type(const struct tw_value *value)
{
    return value ? value->type : TW_TYPE_NULL;
}

int tw_value_state(const struct tw_value *value)
{
    return value ? value->state : TW_ABSENT;
}

const char *tw_value_reason(const struct tw_value *value)
{
    if (!value || !value->reason_size)
        return "";
    return (const char *)value + value->size - value->reason_size;
}

int tw_value_bool(const struct tw_value *value, int *out)
{
    int state = state_as(value, TW_TYPE_BOOL);

    if (state < TW_ERROR)
        *out = value->length != 0;
    return state;
}

int tw_value_int(const struct tw_value *value, int64_t *out)
{
    return read_word(value, TW_TYPE_INT, out);
}

int tw_value_uint(const struct tw_value *value, uint64_t *out)
{
    int64_t number;
    int state = read_word(value, TW_TYPE_INT, &number);

    if (state >= TW_ERROR)
        return read_word(value, TW_TYPE_UINT, out);
    if (number < 0)
        return TW_WRONG_TYPE;
    *out = (uint64_t)number;
    return state;
}

int tw_value_real(const struct tw_value *value, double *out)
{
    return read_word(value, TW_TYPE_REAL, out);
}

int tw_value_bytes(const struct tw_value *value, const char **data, size_t *length)
{
    int state = state_as(value, TW_TYPE_BYTES);

    if (state < TW_ERROR) {
        *data = value_content(value);
        if (length)
            *length = value->length;
    }
    return state;
}

int tw_value_text(const struct tw_value *value, const char **data, size_t *length)
{
    int state = tw_value_bytes(value, data, length);

    if (state == TW_REDACTED) {
        *data = value_redacted_text(value)->text;
        if (length)
            *length = value_redacted_text(value)->length;
    }
    return state;
}

const char *tw_value_variables(const struct tw_value *value)
{
    const char *text;
    size_t length;

    return tw_value_text(value, &text, &length) == TW_REDACTED ? text + length + 1 : "";
}

size_t tw_value_count(const struct tw_value *value)
{
    return has_items(value) ? value->length : 0;
}

const struct tw_value *tw_value_first(const struct tw_value *value)
{
    return has_items(value) ? value_first(value) : NULL;
}

const struct tw_value *tw_value_next(const struct tw_value *item)
{
    return item ? value_next(item) : NULL;
}

const char *tw_value_key(const struct tw_value *item, size_t *length)
{
    if (length)
        *length = item ? item->key_length : 0;
    return item ? item->key : "";
}

const struct tw_value *tw_value_get(const struct tw_value *map, const char *key)
{
    if (!map || map->type != TW_TYPE_MAP)
        return NULL;
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item)) {
        if (tw_word_is(item->key, key))
            return item;
    }
    return NULL;
}
