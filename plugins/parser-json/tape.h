/* The JSON values of a text, one after another, as tokens. */
#ifndef PARSER_JSON_TAPE_H
#define PARSER_JSON_TAPE_H

#include "tokenizer.h"

#include <stdbool.h>

/* NULL without memory. Destroy takes NULL. */
struct tape *tape_create(void);
void tape_destroy(struct tape *tape);

/*
 * Parses the object or array at the start of the text, and says how many bytes that took. The
 * tokens last until the next call. Of members with one key, only the last value is kept. Returns 0,
 * -ENOMEM, -E2BIG if it nests absurdly deep, or -EINVAL.
 */
int tape_parse(struct tape *tape, const char *text, size_t length, const struct token **value,
               size_t *used);

/* Whether the last value had a number with a point or an exponent in it. */
bool tape_has_reals(const struct tape *tape);

/* After -EINVAL: what is wrong, without quoting the text, which may hold a secret. */
const char *tape_problem(const struct tape *tape);

/* These take NULL, and give NULL if there is no such item. */

static inline bool token_is(const struct token *token, enum token_type type)
{
    return token && token->type == type;
}

static inline const struct token *token_first(const struct token *token)
{
    return token && token->type >= TOKEN_ARRAY && token->length ? token + token->first : NULL;
}

static inline const struct token *token_next(const struct token *item)
{
    return item && item->next ? item + item->next : NULL;
}

const struct token *token_get(const struct token *object, const char *key);

/* Whether it is an integer, also in a form that jq may leave it in, such as 1.7e+18. */
bool token_read_int(const struct token *token, int64_t *number);

/* Turns 2.0 into 2, at any depth. */
void token_make_integers(const struct token *value);

#endif
