#include "value_builder.h"

#include <tracewire/sdk/text/json_writer.h>

#include <errno.h>
#include <stdlib.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

static int build_value(struct tw_builder *builder, const char *key, const struct token *token);

bool value_read_int(const struct token *token, int64_t *number)
{
    if (token_is(token, TOKEN_INTEGER))
        *number = token->integer;
    else if (token_is(token, TOKEN_REAL) && token->real >= -0x1p63 && token->real < 0x1p63 &&
             (double)(int64_t)token->real == token->real)
        *number = (int64_t)token->real;
    else
        return false;
    return true;
}

const char *value_read_name(const struct token *token)
{
    return token_is(token, TOKEN_STRING) && strlen(token->string) == token->length ? token->string
                                                                                   : NULL;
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

static int build_hex(struct tw_builder *builder, const char *key, const char *text)
{
    size_t length;
    char *bytes = decode_hex(text, &length);

    if (!bytes)
        return -ENOMEM;
    tw_build_bytes(builder, key, bytes, length);
    free(bytes);
    return 0;
}

/* Returns -EINVAL, and adds nothing, unless the text is like "0x1f" or "-0x1f" and fits. */
static int build_large_int(struct tw_builder *builder, const char *key, const char *text)
{
    bool negative = text && text[0] == '-';

    if (!text || strncmp(text + negative, "0x", 2) != 0)
        return -EINVAL;

    const char *digits = text + negative + 2;
    size_t count = strspn(digits, HEX_DIGITS);
    if (count == 0 || count > 16 || digits[count] != '\0')
        return -EINVAL;

    uint64_t magnitude = strtoull(digits, NULL, 16);
    if (!negative)
        tw_build_uint(builder, key, magnitude);
    else if (magnitude <= (uint64_t)INT64_MAX + 1)
        tw_build_int(builder, key, (int64_t)-magnitude);
    else
        return -EINVAL;
    return 0;
}

static const char *hex_of(const struct token *token)
{
    const char *text = value_read_name(token_get(token, TW_JSON_FORM_HEX));

    return is_hex(text) && token->length == 1 ? text : NULL;
}

static bool is_reason(const struct token *token)
{
    return token_is(token, TOKEN_STRING) || hex_of(token);
}

/* Adds `inner`, or a null, with a state. `reason` is a string, the form for bytes, or NULL. */
static int build_marked(struct tw_builder *builder, const char *key, const struct token *inner,
                        int state, const struct token *reason)
{
    int result = build_value(builder, key, inner ? inner : &(struct token){.type = TOKEN_NULL});
    size_t length;
    char *bytes = NULL;

    if (result || (hex_of(reason) && !(bytes = decode_hex(hex_of(reason), &length))))
        return -ENOMEM;
    tw_build_mark(builder, state, bytes ? bytes : reason ? reason->string : "");
    free(bytes);
    return 0;
}

static int build_items(struct tw_builder *builder, const char *key, const struct token *token)
{
    bool is_map = token->type == TOKEN_OBJECT;
    int result = 0;

    (is_map ? tw_build_map : tw_build_list)(builder, key);
    for (const struct token *item = token_first(token); item && !result; item = token_next(item))
        result = is_map ? value_build_member(builder, item) : build_value(builder, NULL, item);
    tw_build_close(builder);
    return result;
}

static int build_object(struct tw_builder *builder, const char *key, const struct token *object)
{
    const struct token *first = token_first(object), *second = token_next(first), *reason, *inner;

    if (!first || object->length > 2 ||
        (first->key[0] != '$' && (!second || second->key[0] != '$')))
        return build_items(builder, key, object);
    reason = token_get(object, "reason");
    if (!second || is_reason(reason)) {
        if ((inner = token_get(object, TW_JSON_FORM_PARTIAL)))
            return build_marked(builder, key, inner, TW_PARTIAL, reason);
        if ((inner = token_get(object, TW_JSON_FORM_REDACTED)))
            return build_marked(builder, key, inner, TW_REDACTED, reason);
    }
    if (!second && is_reason(reason = token_get(object, TW_JSON_FORM_ERROR)))
        return build_marked(builder, key, NULL, TW_ERROR, reason);
    if (hex_of(object))
        return build_hex(builder, key, hex_of(object));
    if (!second &&
        build_large_int(builder, key, value_read_name(token_get(object, TW_JSON_FORM_INT))) == 0)
        return 0;
    return build_items(builder, key, object);
}

static int build_value(struct tw_builder *builder, const char *key, const struct token *token)
{
    switch (token->type) {
    case TOKEN_OBJECT:
        return build_object(builder, key, token);
    case TOKEN_ARRAY:
        return build_items(builder, key, token);
    case TOKEN_STRING:
        tw_build_bytes(builder, key, token->string, token->length);
        break;
    case TOKEN_INTEGER:
        tw_build_int(builder, key, token->integer);
        break;
    case TOKEN_REAL:
        tw_build_real(builder, key, token->real);
        break;
    case TOKEN_BOOL:
        tw_build_bool(builder, key, (int)token->integer);
        break;
    default:
        tw_build_null(builder, key);
    }
    return 0;
}

int value_build_member(struct tw_builder *builder, const struct token *member)
{
    const size_t prefix_length = strlen(TW_JSON_HEX_KEY);
    const char *key = member->key;
    size_t length;

    if (key[0] != '$' || strncmp(key, TW_JSON_HEX_KEY, prefix_length) != 0 ||
        !is_hex(key + prefix_length))
        return build_value(builder, key, member);

    char *decoded = decode_hex(key + prefix_length, &length);
    int result =
        decoded ? build_value(builder, strlen(decoded) == length ? decoded : key, member) : -ENOMEM;

    free(decoded);
    return result;
}
