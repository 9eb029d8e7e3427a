#include "tape.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/intern.h>
#include <tracewire/sdk/text/text.h>

#include <stdio.h>

/* Up to this many keys are compared with each other directly. */
#define FEW_KEYS 32

struct tape {
    struct tokenizer *tokenizer;
    bool is_inside_text; /* the last value had more after it */
    bool has_reals;
    const char *problem;
    char composed_problem[32];
};

struct tape *tape_create(void)
{
    struct tape *tape = calloc(1, sizeof(*tape));

    if (tape && (tape->tokenizer = tokenizer_create()))
        return tape;
    free(tape);
    return NULL;
}

void tape_destroy(struct tape *tape)
{
    if (tape)
        tokenizer_destroy(tape->tokenizer);
    free(tape);
}

/* The keys of a large object so far, and the first member with each. */
struct key_index {
    struct tw_intern keys;
    TW_ARRAY(struct token *) members;
};

/* Gives the earlier member the later one's value, and takes the later one out of the object. */
static void merge_members(struct token *object, struct token *earlier, struct token *before,
                          struct token *later)
{
    before->next = later->next ? before->next + later->next : 0;
    object->length--;

    uint32_t next = earlier->next;
    *earlier = *later;
    earlier->next = next;
    if (later->type >= TOKEN_ARRAY)
        earlier->first += later - earlier;
}

/* The first member with this one's key, which may be itself. NULL without memory. */
static struct token *find_first_with_key(struct token *object, struct token *member,
                                         struct key_index *index)
{
    struct token *first = object + 1;
    uint32_t id;

    if (!index) {
        while (first->key_length != member->key_length ||
               memcmp(first->key, member->key, member->key_length) != 0)
            first += first->next;
        return first;
    }
    id = tw_intern_add(&index->keys, member->key, member->key_length);
    if (!id || (id > index->members.count && TW_ARRAY_ADD(&index->members, member)))
        return NULL;
    return index->members.items[id - 1];
}

static int drop_repeated_keys(struct token *object)
{
    struct key_index large = {0}, *index = object->length > FEW_KEYS ? &large : NULL;
    struct token *before = object + 1, *first = find_first_with_key(object, before, index);

    while (first && before->next) {
        struct token *member = before + before->next;

        first = find_first_with_key(object, member, index);
        if (first && first != member)
            merge_members(object, first, before, member);
        else
            before = member;
    }
    tw_intern_finish(&large.keys);
    free(large.members.items);
    return first ? 0 : -ENOMEM;
}

/* A Bloom filter rules out a repeated key in nearly every object. */
static bool may_repeat_a_key(const struct token *object)
{
    uint64_t bits[8] = {0};

    for (const struct token *member = token_first(object); member; member = token_next(member)) {
        const unsigned char *key = (const unsigned char *)member->key;
        unsigned length = member->key_length;
        unsigned hash = (key[0] * 7 + key[length - (length > 0)] * 29 + length * 67) % 512;

        if (bits[hash / 64] >> hash % 64 & 1)
            return true;
        bits[hash / 64] |= UINT64_C(1) << hash % 64;
    }
    return false;
}

static int refuse(struct tape *tape, const char *problem)
{
    tape->problem = problem;
    return -EINVAL;
}

/* Goes backwards, so that an object is settled before the one around it moves its token. */
static int settle_keys(struct tape *tape, struct token *tokens, int64_t count, bool has_escapes)
{
    tape->has_reals = false;
    for (struct token *token = tokens + count; token-- > tokens;) {
        tape->has_reals |= token->type == TOKEN_REAL;
        if (has_escapes && token->key && strlen(token->key) != token->key_length)
            return refuse(tape, "a key holds a NUL");
        if (token->type == TOKEN_OBJECT && may_repeat_a_key(token) && drop_repeated_keys(token) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* Finds where the first bracket is closed. Returns 0, -EINVAL if it never is, or -E2BIG. */
static int find_end(const char *text, size_t length, size_t *end)
{
    bool in_string = false;

    for (size_t at = 0, depth = 0; at < length; at++) {
        if (text[at] == '"')
            in_string = !in_string;
        else if (in_string)
            at += text[at] == '\\';
        else if (text[at] == '{' || text[at] == '[')
            depth++;
        else if (text[at] == '}' || text[at] == ']')
            depth--;
        *end = at + 1;
        if (depth == 0 || depth > TOKENIZER_MAX_NESTING)
            return depth ? -E2BIG : 0;
    }
    return -EINVAL;
}

/* simdjson does not say which byte is not UTF-8. */
static void name_invalid_byte(struct tape *tape, const char *text, size_t length)
{
    size_t at = 0, size;
    uint32_t code;

    while (at < length && (size = tw_text_decode(text + at, length - at, &code)))
        at += size;
    if (at == length)
        return;
    snprintf(tape->composed_problem, sizeof(tape->composed_problem), "unable to decode byte 0x%02x",
             (unsigned char)text[at]);
    tape->problem = tape->composed_problem;
}

int tape_parse(struct tape *tape, const char *text, size_t length, const struct token **value,
               size_t *used)
{
    struct token *tokens = NULL;
    int64_t count = -EINVAL;

    if (!length || (*text != '{' && *text != '['))
        return refuse(tape, "'[' or '{' expected");
    /* A text is nearly always one value, so its end is looked for only when that fails. */
    *used = length;
    if (!tape->is_inside_text)
        count = tokenizer_run(tape->tokenizer, text, length, &tokens, &tape->problem);
    if (count < 0) {
        int result = find_end(text, length, used);

        tape->is_inside_text = false;
        if (result < 0)
            return result == -EINVAL ? refuse(tape, "premature end of input") : result;
        count = tokenizer_run(tape->tokenizer, text, *used, &tokens, &tape->problem);
        tape->is_inside_text = count > 0 && *used < length;
    }
    if (count == -EINVAL)
        name_invalid_byte(tape, text, *used);
    *value = tokens;
    return count < 0 ? (int)count : settle_keys(tape, tokens, count, memchr(text, '\\', *used));
}

bool token_read_int(const struct token *token, int64_t *number)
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

void token_make_integers(const struct token *value)
{
    struct token *own = (struct token *)value; /* a tape's tokens are its own memory */

    if (token_is(value, TOKEN_REAL) && token_read_int(value, &own->integer))
        own->type = TOKEN_INTEGER;
    for (const struct token *item = token_first(value); item; item = token_next(item))
        token_make_integers(item);
}

bool tape_has_reals(const struct tape *tape)
{
    return tape->has_reals;
}

const char *tape_problem(const struct tape *tape)
{
    return tape->problem;
}

const struct token *token_get(const struct token *object, const char *key)
{
    const struct token *member = token_is(object, TOKEN_OBJECT) ? token_first(object) : NULL;

    while (member && (member->key[0] != key[0] || strcmp(member->key, key) != 0))
        member = token_next(member);
    return member;
}
