/*
 * Parses JSON with simdjson, whose interface is C++, into a flat array of tokens for the C code. A
 * record cannot go straight into a message, because its type may come last, and a key such as
 * "$partial" changes what its object means.
 */
#ifndef PARSER_JSON_TOKENIZER_H
#define PARSER_JSON_TOKENIZER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A message has a lower limit, which applies once a record is built. */
#define TOKENIZER_MAX_NESTING 2048

enum token_type {
    TOKEN_NULL,
    TOKEN_BOOL,
    TOKEN_INTEGER,
    TOKEN_REAL,
    TOKEN_STRING,
    TOKEN_ARRAY,
    TOKEN_OBJECT,
};

/* A NUL follows every key and string. The items of an array or object come after it. */
struct token {
    const char *key; /* NULL outside an object */
    union {
        int64_t integer; /* also a bool's value */
        double real;
        const char *string;
        uint32_t first; /* how far ahead the first item is */
    };
    uint32_t length; /* bytes, or items */
    uint32_t next;   /* how far ahead the next item is; 0 after the last */
    uint32_t key_length;
    uint8_t type;
};

/* NULL without memory. Destroy takes NULL. */
struct tokenizer *tokenizer_create(void);
void tokenizer_destroy(struct tokenizer *tokenizer);

/*
 * Parses a text that is exactly one value, and returns the number of tokens, which last until the
 * next call. Fails with -ENOMEM, with -E2BIG if it nests absurdly deep, or with -EINVAL and a
 * static phrase in `problem`.
 */
int64_t tokenizer_run(struct tokenizer *tokenizer, const char *text, size_t length,
                      struct token **tokens, const char **problem);

#ifdef __cplusplus
}
#endif

#endif
