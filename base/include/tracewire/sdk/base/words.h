/* Questions about one word of a command line. */
#ifndef TRACEWIRE_SDK_WORDS_H
#define TRACEWIRE_SDK_WORDS_H

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the word is among `words`, which single spaces separate. */
static inline bool tw_word_is_in(const char *word, const char *words)
{
    size_t length = strlen(word);

    if (length == 0 || memchr(word, ' ', length))
        return false;
    for (const char *at = words; (at = strstr(at, word)); at += length) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return false;
}

/* The same for glob patterns, of up to 63 bytes each, in which a star also matches a slash. */
static inline bool tw_word_matches(const char *word, const char *patterns)
{
    char pattern[64];

    for (size_t length; (length = strcspn(patterns, " ")) && length < sizeof(pattern);
         patterns += length + (patterns[length] == ' ')) {
        memcpy(pattern, patterns, length);
        pattern[length] = '\0';
        if (fnmatch(pattern, word, 0) == 0)
            return true;
    }
    return false;
}

/* For words so short that calling strcmp costs more than comparing them. */
static inline bool tw_word_is(const char *word, const char *other)
{
    while (*other && *word == *other)
        word++, other++;
    return *word == *other;
}

static inline bool tw_word_starts_with(const char *word, const char *prefix)
{
    while (*prefix && *word == *prefix)
        word++, prefix++;
    return !*prefix;
}

/* What follows the last slash; all of a path that has none or ends in one. */
static inline const char *tw_word_basename(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash && slash[1] ? slash + 1 : path;
}

/* What follows the last dot of the basename; "" if it has none. */
static inline const char *tw_word_extension(const char *path)
{
    const char *dot = strrchr(tw_word_basename(path), '.');

    return dot ? dot + 1 : "";
}

#ifdef __cplusplus
}
#endif

#endif
