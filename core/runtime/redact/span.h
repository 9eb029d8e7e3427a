/* A piece of traced text. It may hold NULs, and none need follow it. */
#ifndef TW_REDACT_SPAN_H
#define TW_REDACT_SPAN_H

#include <stdbool.h>
#include <string.h>

#define DIGITS  "0123456789"
#define CAPITAL "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LETTERS CAPITAL "abcdefghijklmnopqrstuvwxyz"
#define BLANKS  " \t\r\n"
#define QUOTES  "\"'\\"

struct span {
    const char *start, *end;
};

/* Unlike those of ctype.h, these do not depend on the locale. */
static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_capital(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static inline bool is_letter(char byte)
{
    return is_capital(byte) || (byte >= 'a' && byte <= 'z');
}

static inline bool is_alphanumeric(char byte)
{
    return is_letter(byte) || is_digit(byte);
}

static inline bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static inline size_t span_length(struct span span)
{
    return span.end - span.start;
}

/* The first byte that is not in the set, or else the end. */
static inline const char *span_skip(struct span span, const char *set)
{
    while (span.start < span.end && is_one_of(*span.start, set))
        span.start++;
    return span.start;
}

/* The first byte that is in the set, or else the end. */
static inline const char *span_find(struct span span, const char *set)
{
    while (span.start < span.end && !is_one_of(*span.start, set))
        span.start++;
    return span.start;
}

static inline bool span_has(struct span span, const char *set)
{
    return span_find(span, set) < span.end;
}

static inline bool span_has_only(struct span span, const char *set)
{
    return span_skip(span, set) == span.end;
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    return span_length(span) >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

/* Whether the span is one of `words`, which single spaces separate. Case counts. */
static inline bool span_is_in(struct span span, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == span_length(span) && memcmp(words, span.start, length) == 0)
            return true;
    }
    return false;
}

#endif
