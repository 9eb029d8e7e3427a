#include "support/strings.h"

int strings_append_bytes(struct strings *strings, const char *text, size_t length)
{
    uint32_t count = strings->count;
    char *copy = strndup(text, length);

    if (!copy || TW_ARRAY_ADD(strings, NULL) < 0 || TW_ARRAY_ADD(strings, NULL) < 0) {
        strings->count = count;
        free(copy);
        return -ENOMEM;
    }
    strings->items[count] = copy;
    strings->count = count + 1;
    return 0;
}

int strings_append(struct strings *strings, const char *text)
{
    return strings_append_bytes(strings, text, strlen(text));
}

bool strings_contain(const struct strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++) {
        if (strcmp(strings->items[i], text) == 0)
            return true;
    }
    return false;
}

void strings_remove(struct strings *strings, const char *text)
{
    for (uint32_t i = strings->count; i-- > 0;) {
        if (strcmp(strings->items[i], text) != 0)
            continue;
        free(strings->items[i]);
        memmove(strings->items + i, strings->items + i + 1,
                (strings->count-- - i) * sizeof(char *));
    }
}

void strings_finish(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    TW_ARRAY_FINISH(strings);
}
