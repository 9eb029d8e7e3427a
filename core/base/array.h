/* Growing arrays, whose capacity follows from their count, and lists of strings. */
#ifndef TW_ARRAY_H
#define TW_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

/* Makes room for item number `count` in an array that only this ever grew. */
// NOLINTNEXTLINE(bugprone-sizeof-expression): the items may well be pointers
#define ARRAY_RESERVE(items, count) array_reserve(&(items), count, sizeof(*(items)))
bool array_reserve(void *items_pointer, size_t count, size_t item_size);

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Owned strings. Once there is one, a NULL follows the last. */
struct strings {
    char **items;
    size_t count;
};

/* Adds a copy of the first `length` bytes, or of all. False without memory. */
bool strings_add_bytes(struct strings *strings, const char *text, size_t length);
bool strings_add(struct strings *strings, const char *text);
bool strings_contain(const struct strings *strings, const char *text);
void strings_clear(struct strings *strings);

#endif
