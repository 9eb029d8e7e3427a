/* A piece of traced text. It may hold NULs, and none need follow it. */
#ifndef TW_REDACT_SLICE_H
#define TW_REDACT_SLICE_H

#include <stdbool.h>
#include <string.h>

#define DIGITS  "0123456789"
#define CAPITAL "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL   "abcdefghijklmnopqrstuvwxyz"
#define LETTERS CAPITAL SMALL
#define BLANKS  " \t\r\n"
#define QUOTES  "\"'\\"

/* What keys and tokens are written in: both alphabets of base64. */
#define TOKEN_BYTES LETTERS DIGITS "+/=_-"

struct slice {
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

static inline size_t slice_length(struct slice span)
{
    return span.end - span.start;
}

static inline struct slice slice_from(struct slice slice, const char *start)
{
    return (struct slice){start, slice.end};
}

static inline struct slice slice_until(struct slice slice, const char *end)
{
    return (struct slice){slice.start, end};
}

/* At most that many bytes of its start, or of its end. */
static inline struct slice slice_head(struct slice slice, size_t length)
{
    return slice_length(slice) > length ? slice_until(slice, slice.start + length) : slice;
}

static inline struct slice slice_tail(struct slice slice, size_t length)
{
    return slice_length(slice) > length ? slice_from(slice, slice.end - length) : slice;
}

/* The first byte that is not in the set, or else the end. */
static inline const char *slice_skip(struct slice span, const char *set)
{
    while (span.start < span.end && is_one_of(*span.start, set))
        span.start++;
    return span.start;
}

/* The first byte that is in the set, or else the end. */
static inline const char *slice_find(struct slice span, const char *set)
{
    while (span.start < span.end && !is_one_of(*span.start, set))
        span.start++;
    return span.start;
}

/* Goes back from the end over the bytes that are in the set, and gives the last that it passed. */
static inline const char *slice_skip_back(struct slice slice, const char *set)
{
    while (slice.end > slice.start && is_one_of(slice.end[-1], set))
        slice.end--;
    return slice.end;
}

static inline bool slice_has(struct slice span, const char *set)
{
    return slice_find(span, set) < span.end;
}

static inline bool slice_has_only(struct slice span, const char *set)
{
    return slice_skip(span, set) == span.end;
}

static inline bool slice_starts_with(struct slice span, const char *prefix)
{
    return slice_length(span) >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static inline bool slice_starts_with_any(struct slice slice, const char *set)
{
    return slice.start < slice.end && is_one_of(*slice.start, set);
}

static inline bool slice_ends_with_any(struct slice slice, const char *set)
{
    return slice.start < slice.end && is_one_of(slice.end[-1], set);
}

/* Where that text first stands, or else the end. */
static inline const char *slice_find_text(struct slice slice, const char *text)
{
    const char *found = slice.start < slice.end
                            ? memmem(slice.start, slice_length(slice), text, strlen(text))
                            : NULL;

    return found ? found : slice.end;
}

static inline bool slice_contains(struct slice slice, const char *text)
{
    return slice_find_text(slice, text) < slice.end;
}

/* Takes the next of `words`, which single spaces separate. False after the last. */
static inline bool next_word(const char **words, struct slice *word)
{
    *word = (struct slice){*words, strchrnul(*words, ' ')};
    *words = word->end + (*word->end == ' ');
    return word->start < word->end;
}

static inline bool slice_is_in(struct slice slice, const char *words)
{
    for (struct slice word; next_word(&words, &word);) {
        if (slice_length(word) == slice_length(slice) &&
            memcmp(word.start, slice.start, slice_length(word)) == 0)
            return true;
    }
    return false;
}

/* The same for a slice in any case. The words must be in lower case. */
static inline bool slice_is_in_any_case(struct slice slice, const char *words)
{
    char lower[32];
    size_t length = slice_length(slice);

    for (size_t i = 0; i < length && length <= sizeof(lower); i++)
        lower[i] = (char)(is_capital(slice.start[i]) ? slice.start[i] | 0x20 : slice.start[i]);
    return length <= sizeof(lower) && slice_is_in((struct slice){lower, lower + length}, words);
}

#endif
