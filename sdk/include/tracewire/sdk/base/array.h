/* Growable arrays of any type. Free `items` when done. */
#ifndef TRACEWIRE_SDK_ARRAY_H
#define TRACEWIRE_SDK_ARRAY_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* All zeros is an empty array. */
#define TW_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

/* Appends the value, which is evaluated only if there is room. False without memory. */
#define TW_ARRAY_PUSH(array, ...)                                                                  \
    (((array)->count < (array)->capacity ||                                                        \
      tw_array_grow(&(array)->items, &(array)->capacity, sizeof(*(array)->items))) &&              \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* Appends the value, which is evaluated only if there is room. Gives 0 or -ENOMEM. */
#define TW_ARRAY_ADD(array, ...) (TW_ARRAY_PUSH(array, __VA_ARGS__) ? 0 : -ENOMEM)

/* Frees the items, and leaves an empty array. */
#define TW_ARRAY_FINISH(array) (free((array)->items), (void)memset(array, 0, sizeof(*(array))))

/* The number of items in an ordinary C array. */
#define TW_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define TW_ARRAY_SORT(array, compare)                                                              \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), compare)      \
                    : (void)0)

/* -1, 0 or 1, for a function that sorts. */
#define TW_ARRAY_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* `items` is the address of the array's pointer. */
static inline bool tw_array_grow(void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t larger = *capacity ? *capacity * 2 : 8;
    void *memory;

    memcpy(&memory, items, sizeof(memory));
    if (larger < *capacity || !(memory = reallocarray(memory, larger, item_size)))
        return false;
    memcpy(items, &memory, sizeof(memory));
    *capacity = larger;
    return true;
}

#endif
