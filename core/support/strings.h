/* A list of strings that owns them. */
#ifndef TW_STRINGS_H
#define TW_STRINGS_H

#include <tracewire/sdk/base/array.h>

/* All zeros is an empty list. Once it has a string, a NULL follows the last, as in argv. */
struct strings {
    char **items;
    uint32_t count;
    uint32_t capacity;
};

/* Appends a copy of the first `length` bytes, or of the whole text. Returns 0 or -ENOMEM. */
int strings_append_bytes(struct strings *strings, const char *text, size_t length);
int strings_append(struct strings *strings, const char *text);

bool strings_contain(const struct strings *strings, const char *text);

/* Removes every string that equals the text. */
void strings_remove(struct strings *strings, const char *text);

/* Frees the strings, and leaves an empty list. */
void strings_finish(struct strings *strings);

#endif
