#include "value_builder.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/json_writer.h>

#include <errno.h>
#include <stdlib.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

#define MAX_FORM_MEMBERS 4

static int build_value(struct tw_builder *builder, const char *key, const struct token *token);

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

static void add_decoded(struct tw_buffer *out, const char *hex)
{
    for (; *hex; hex += 2)
        tw_buffer_add_char(out, (char)(digit_value(hex[0]) << 4 | digit_value(hex[1])));
}

/* Frees a buffer, and returns whether it had enough memory. */
static int finish_text(struct tw_buffer *text)
{
    int result = text->failed ? -ENOMEM : 0;

    tw_buffer_finish(text);
    return result;
}

static int build_hex(struct tw_builder *builder, const char *key, const char *hex)
{
    struct tw_buffer bytes = {0};

    add_decoded(&bytes, hex);
    tw_build_bytes(builder, key, bytes.data, bytes.length);
    return finish_text(&bytes);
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

static bool is_text(const struct token *token)
{
    return token_is(token, TOKEN_STRING) || hex_of(token);
}

/* Adds the bytes of a string or of the form for bytes. */
static void add_text(struct tw_buffer *out, const struct token *token)
{
    if (token_is(token, TOKEN_STRING))
        tw_buffer_add(out, token->string, token->length);
    else if (token)
        add_decoded(out, hex_of(token));
}

/* `reason` is a text, or NULL. */
static int mark(struct tw_builder *builder, int state, const struct token *reason)
{
    struct tw_buffer text = {0};

    add_text(&text, reason);
    tw_build_mark(builder, state, reason ? tw_buffer_string(&text) : NULL);
    return finish_text(&text);
}

/* Adds `inner`, or a null, with a state. */
static int build_marked(struct tw_builder *builder, const char *key, const struct token *inner,
                        int state, const struct token *reason)
{
    int result = build_value(builder, key, inner ? inner : &(struct token){.type = TOKEN_NULL});

    return result ? result : mark(builder, state, reason);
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

static bool is_redacted_text(const struct token *object)
{
    for (const struct token *item = token_first(object); item; item = token_next(item)) {
        if (!is_text(item) ||
            !tw_word_is_in(item->key, TW_JSON_FORM_REDACTED " " TW_JSON_REST " " TW_JSON_VARIABLES
                                                            " " TW_JSON_REASON))
            return false;
    }
    return token_get(object, TW_JSON_FORM_REDACTED);
}

static int build_redacted(struct tw_builder *builder, const char *key, const struct token *object)
{
    struct tw_buffer text = {0};

    add_text(&text, token_get(object, TW_JSON_FORM_REDACTED));
    tw_buffer_add_string(&text, TW_REDACTED_MARK);
    add_text(&text, token_get(object, TW_JSON_REST));
    if (!text.failed)
        tw_build_redacted(builder, key, text.data, text.length,
                          value_read_name(token_get(object, TW_JSON_VARIABLES)));

    int result = finish_text(&text);
    return result ? result : mark(builder, TW_REDACTED, token_get(object, TW_JSON_REASON));
}

static bool may_be_form(const struct token *object)
{
    const struct token *item = object->length <= MAX_FORM_MEMBERS ? token_first(object) : NULL;

    while (item && item->key[0] != '$')
        item = token_next(item);
    return item;
}

static int build_object(struct tw_builder *builder, const char *key, const struct token *object)
{
    const struct token *reason, *inner;
    bool is_alone = object->length == 1;

    if (!may_be_form(object))
        return build_items(builder, key, object);
    if (is_redacted_text(object))
        return build_redacted(builder, key, object);
    reason = token_get(object, TW_JSON_REASON);
    if (is_alone || (object->length == 2 && is_text(reason))) {
        if ((inner = token_get(object, TW_JSON_FORM_PARTIAL)))
            return build_marked(builder, key, inner, TW_PARTIAL, reason);
        if ((inner = token_get(object, TW_JSON_FORM_REDACTED)))
            return build_marked(builder, key, inner, TW_REDACTED, reason);
    }
    if (is_alone && is_text(reason = token_get(object, TW_JSON_FORM_ERROR)))
        return build_marked(builder, key, NULL, TW_ERROR, reason);
    if (hex_of(object))
        return build_hex(builder, key, hex_of(object));
    if (is_alone &&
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
    struct tw_buffer decoded = {0};

    if (key[0] != '$' || strncmp(key, TW_JSON_HEX_KEY, prefix_length) != 0 ||
        !is_hex(key + prefix_length))
        return build_value(builder, key, member);

    add_decoded(&decoded, key + prefix_length);
    if (strlen(tw_buffer_string(&decoded)) == decoded.length)
        key = tw_buffer_string(&decoded);

    int result = build_value(builder, key, member);
    return finish_text(&decoded) < 0 ? -ENOMEM : result;
}
