/* Growable arrays of any type. Free `items` when done. */
#ifndef COMMON_ARRAY_H
#define COMMON_ARRAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* All zeros is an empty array. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

/* Appends the value, which is evaluated only if there is room. False without memory. */
#define ARRAY_PUSH(array, ...)                                                                     \
    (((array)->count < (array)->capacity ||                                                        \
      array_grow(&(array)->items, &(array)->capacity, sizeof(*(array)->items))) &&                 \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

#define ARRAY_SORT(array, compare)                                                                 \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), compare)      \
                    : (void)0)

/* -1, 0 or 1, for a function that sorts. */
#define ARRAY_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* `items` is the address of the array's pointer. */
static inline bool array_grow(void *items, uint32_t *capacity, size_t item_size)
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
