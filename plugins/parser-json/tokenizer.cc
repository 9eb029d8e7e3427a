#include "tokenizer.h"

#include <tracewire/sdk/base/buffer.h>

#include <cerrno>
#include <new>
#include <simdjson.h>

using simdjson::dom::element;
using simdjson::dom::element_type;

struct tokenizer {
    simdjson::dom::parser parser;
    tw_buffer text; /* a copy with the padding that simdjson reads past its end */
    tw_buffer tokens;
    bool has_large_integer;
};

struct tokenizer *tokenizer_create(void)
{
    auto *created = new (std::nothrow) tokenizer();

    if (created && created->parser.allocate(0, TOKENIZER_MAX_NESTING) != simdjson::SUCCESS) {
        delete created;
        return nullptr;
    }
    return created;
}

void tokenizer_destroy(struct tokenizer *tokenizer)
{
    if (!tokenizer)
        return;
    tw_buffer_finish(&tokenizer->text);
    tw_buffer_finish(&tokenizer->tokens);
    delete tokenizer;
}

static void add_items(struct tokenizer *tokenizer, element value);

static inline uint32_t count_tokens(const struct tokenizer *tokenizer)
{
    return tokenizer->tokens.length / sizeof(token);
}

static inline token *token_at(const struct tokenizer *tokenizer, uint32_t index)
{
    return reinterpret_cast<token *>(tokenizer->tokens.data) + index;
}

/* Adds the value and all that it holds, with `next` set as if another item followed. */
static inline void add_value(struct tokenizer *tokenizer, element value, std::string_view key)
{
    auto *added = reinterpret_cast<token *>(tw_buffer_reserve(&tokenizer->tokens, sizeof(token)));

    if (!added)
        return;
    tokenizer->tokens.length += sizeof(token);
    *added = {key.data(), {0}, 0, 1, static_cast<uint32_t>(key.size()), TOKEN_NULL};
    switch (value.type()) {
    case element_type::STRING:
        added->type = TOKEN_STRING;
        added->string = value.get_c_str().value_unsafe();
        added->length = value.get_string_length().value_unsafe();
        break;
    case element_type::INT64:
        added->type = TOKEN_INTEGER;
        added->integer = value.get_int64().value_unsafe();
        break;
    case element_type::UINT64:
        tokenizer->has_large_integer = true;
        break;
    case element_type::DOUBLE:
        added->type = TOKEN_REAL;
        added->real = value.get_double().value_unsafe();
        break;
    case element_type::BOOL:
        added->type = TOKEN_BOOL;
        added->integer = value.get_bool().value_unsafe();
        break;
    case element_type::NULL_VALUE:
        break;
    default:
        add_items(tokenizer, value);
    }
}

/* Makes the last token an array or object. Adding its items may move it. */
static void add_items(struct tokenizer *tokenizer, element value)
{
    uint32_t index = count_tokens(tokenizer) - 1, last = index, count = 0;

    if (value.is_object()) {
        for (auto member : simdjson::dom::object(value.get_object().value_unsafe())) {
            last = count_tokens(tokenizer);
            add_value(tokenizer, member.value, member.key);
            count++;
        }
    } else {
        for (element item : simdjson::dom::array(value.get_array().value_unsafe())) {
            last = count_tokens(tokenizer);
            add_value(tokenizer, item, {});
            count++;
        }
    }
    if (tokenizer->tokens.failed)
        return;
    token_at(tokenizer, last)->next = 0;

    token *whole = token_at(tokenizer, index);
    whole->type = value.is_object() ? TOKEN_OBJECT : TOKEN_ARRAY;
    whole->first = 1;
    whole->length = count;
    whole->next = count_tokens(tokenizer) - index;
}

static const char *explain(simdjson::error_code error)
{
    switch (error) {
    case simdjson::SUCCESS:
    case simdjson::NUMBER_ERROR:
        return "a number is malformed or too large";
    case simdjson::STRING_ERROR:
        return "a string has an invalid escape";
    case simdjson::UNESCAPED_CHARS:
        return "a string has a control character";
    default:
        return "it is not valid JSON";
    }
}

int64_t tokenizer_run(struct tokenizer *tokenizer, const char *text, size_t length,
                      struct token **tokens, const char **problem)
{
    char *copy = tw_buffer_reserve(&tokenizer->text, length + simdjson::SIMDJSON_PADDING);
    element root;

    if (!copy)
        return -ENOMEM;
    memcpy(copy, text, length);
    memset(copy + length, ' ', simdjson::SIMDJSON_PADDING);
    tw_buffer_clear(&tokenizer->tokens);
    tokenizer->has_large_integer = false;

    simdjson::error_code error = tokenizer->parser.parse(copy, length, false).get(root);
    if (!error)
        add_value(tokenizer, root, {});
    if (error == simdjson::MEMALLOC || tokenizer->tokens.failed)
        return -ENOMEM;
    if (error || tokenizer->has_large_integer) {
        *problem = explain(error);
        return error == simdjson::DEPTH_ERROR ? -E2BIG : -EINVAL;
    }
    *tokens = token_at(tokenizer, 0);
    return count_tokens(tokenizer);
}
