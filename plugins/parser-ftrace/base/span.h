/* A borrowed run of bytes, and the small steps that every parser here takes over one. */
#ifndef FTRACE_BASE_SPAN_H
#define FTRACE_BASE_SPAN_H

#include <tracewire/sdk/base/utf8.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An absent one has NULL for both, which the mem functions must not be given. */
struct span {
    const char *at;
    const char *end;
};

static inline struct span span_of(const char *data, size_t length)
{
    return (struct span){data, data + length};
}

static inline struct span span_of_string(const char *string)
{
    return span_of(string, strlen(string));
}

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool span_empty(struct span span)
{
    return span.at == span.end;
}

/* Unlike <ctype.h>, these ignore the locale and take a plain char. */
static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_word(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static inline bool span_starts(struct span span, const char *prefix)
{
    size_t length = strlen(prefix);

    return length == 0 || (span_length(span) >= length && memcmp(span.at, prefix, length) == 0);
}

static inline bool span_ends(struct span span, const char *suffix)
{
    size_t length = strlen(suffix);

    return length == 0 ||
           (span_length(span) >= length && memcmp(span.end - length, suffix, length) == 0);
}

static inline bool span_is(struct span span, const char *string)
{
    return span_length(span) == strlen(string) && span_starts(span, string);
}

static inline bool span_equals(struct span a, struct span b)
{
    return span_length(a) == span_length(b) &&
           (span_empty(a) || memcmp(a.at, b.at, span_length(a)) == 0);
}

/* Whether its first byte is one of those. */
static inline bool span_starts_any(struct span span, const char *bytes)
{
    return !span_empty(span) && *span.at && strchr(bytes, *span.at);
}

static inline struct span span_to_nul(struct span span)
{
    return span_of(span.at, strnlen(span.at, span_length(span)));
}

/* Where `needle` first occurs, or NULL. memmem is slow to start, so a first look may spare it. */
static inline const char *span_find(struct span span, const char *needle)
{
    size_t length = strlen(needle);

    if (span_empty(span) ||
        (length > 0 && !(span.at = memchr(span.at, *needle, span_length(span)))))
        return NULL;
    return span_starts(span, needle) ? span.at : memmem(span.at, span_length(span), needle, length);
}

/* The span_take functions remove what they name from the front, or else change nothing. */
static inline bool span_take(struct span *span, const char *prefix)
{
    if (!span_starts(*span, prefix))
        return false;
    span->at += strlen(prefix);
    return true;
}

static inline void span_take_bom(struct span *span)
{
    span->at += tw_text_bom_length(span->at, span_length(*span));
}

static inline bool span_take_suffix(struct span *span, const char *suffix)
{
    if (!span_ends(*span, suffix))
        return false;
    span->end -= strlen(suffix);
    return true;
}

static inline size_t span_take_spaces(struct span *span)
{
    const char *start = span->at;

    while (span->at < span->end && *span->at == ' ')
        span->at++;
    return (size_t)(span->at - start);
}

static inline void span_take_blanks(struct span *span)
{
    while (span->at < span->end && (*span->at == ' ' || *span->at == '\t'))
        span->at++;
}

static inline struct span span_take_word(struct span *span)
{
    const char *start = span->at;

    while (span->at < span->end && is_word(*span->at))
        span->at++;
    return (struct span){start, span->at};
}

/* Takes a line and its newline, and returns it without. */
static inline struct span span_take_line(struct span *span)
{
    const char *newline = span_empty(*span) ? NULL : memchr(span->at, '\n', span_length(*span));
    struct span line = {span->at, newline ? newline : span->end};

    span->at = newline ? newline + 1 : span->end;
    return line;
}

/* Takes the digits of a base up to 16. Fails if there are none, or if they overflow. */
static inline bool span_take_number(struct span *span, unsigned base, uint64_t *out)
{
    const char *at = span->at;
    uint64_t value = 0;

    for (; at < span->end; at++) {
        unsigned digit = (unsigned char)*at - (unsigned)'0';

        if (digit > 9 && base > 10) {
            digit = ((unsigned char)*at | 0x20U) - (unsigned)'a';
            digit = digit < 6 ? digit + 10 : base;
        }
        if (digit >= base)
            break;
        if (value >> 60 == 0) /* no digit can overflow that */
            value = value * base + digit;
        else if (__builtin_mul_overflow(value, base, &value) ||
                 __builtin_add_overflow(value, digit, &value))
            return false;
    }
    if (at == span->at)
        return false;
    span->at = at;
    *out = value;
    return true;
}

/* Takes a decimal number that fits a pid or a CPU. */
static inline bool span_take_int(struct span *span, int32_t *out)
{
    struct span rest = *span;
    uint64_t value;

    if (!span_take_number(&rest, 10, &value) || value > INT32_MAX)
        return false;
    *span = rest;
    *out = (int32_t)value;
    return true;
}

static inline struct span span_trim_end(struct span span)
{
    while (span.end > span.at && is_blank(span.end[-1]))
        span.end--;
    return span;
}

static inline struct span span_trim(struct span span)
{
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    return span_trim_end(span);
}

/* The identifier that ends the span; empty if there is none. */
static inline struct span span_last_word(struct span span)
{
    const char *start = span.end;

    while (start > span.at && is_word(start[-1]))
        start--;
    return (struct span){start, span.end};
}

#endif
