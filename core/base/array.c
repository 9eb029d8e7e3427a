#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool array_reserve(void *items_pointer, size_t count, size_t item_size)
{
    void *items;

    /* The capacity is 4 or the next power of two, so only those counts find the array full. */
    memcpy(&items, items_pointer, sizeof(items));
    if (items && (count < 4 || (count & (count - 1)) != 0))
        return true;
    items = reallocarray(items, count < 4 ? 4 : count * 2, item_size);
    if (items)
        memcpy(items_pointer, &items, sizeof(items));
    return items != NULL;
}

bool strings_add_bytes(struct strings *strings, const char *text, size_t length)
{
    char *copy = strndup(text, length);

    if (!copy || !ARRAY_RESERVE(strings->items, strings->count + 1)) {
        free(copy);
        return false;
    }
    strings->items[strings->count++] = copy;
    strings->items[strings->count] = NULL;
    return true;
}

bool strings_add(struct strings *strings, const char *text)
{
    return strings_add_bytes(strings, text, strlen(text));
}

bool strings_contain(const struct strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++) {
        if (strcmp(strings->items[i], text) == 0)
            return true;
    }
    return false;
}

void strings_clear(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (struct strings){0};
}
