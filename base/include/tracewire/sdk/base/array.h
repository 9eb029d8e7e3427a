/* Growable arrays of any type. */
#ifndef TRACEWIRE_SDK_ARRAY_H
#define TRACEWIRE_SDK_ARRAY_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Declares an array, as in `TW_ARRAY(int) numbers = {0};`. All zeros is an empty array. */
#define TW_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers */
#define TW_ARRAY_ITEM_SIZE(array) sizeof(*(array)->items)

/* Appends the value, which is evaluated only if there is room. Gives 0 or -ENOMEM. */
#define TW_ARRAY_ADD(array, ...)                                                                   \
    ((array)->count < (array)->capacity ||                                                         \
             tw_array_grow(&(array)->items, &(array)->capacity, TW_ARRAY_ITEM_SIZE(array)) == 0    \
         ? ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count, 0)                   \
         : -ENOMEM)

/* Frees the items, and leaves an empty array. */
#define TW_ARRAY_FINISH(array) (free((array)->items), (void)memset(array, 0, sizeof(*(array))))

/* Sorts the items with a comparison function, as qsort does. */
#define TW_ARRAY_SORT(array, compare)                                                              \
    ((array)->count ? qsort((array)->items, (array)->count, TW_ARRAY_ITEM_SIZE(array), compare)    \
                    : (void)0)

/* Compares two numbers and gives -1, 0 or 1, for use in a comparison function. */
#define TW_ARRAY_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The number of items in an ordinary C array. */
#define TW_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Doubles an array for TW_ARRAY_ADD. `items` is the address of its pointer. Gives 0 or -ENOMEM. */
static inline int tw_array_grow(void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t larger = *capacity ? *capacity * 2 : 8;
    void *memory;
    size_t size;

    memcpy(&memory, items, sizeof(memory));
    if (larger < *capacity || __builtin_mul_overflow(larger, item_size, &size) ||
        !(memory = realloc(memory, size)))
        return -ENOMEM;
    memcpy(items, &memory, sizeof(memory));
    *capacity = larger;
    return 0;
}

#ifdef __cplusplus
}
#endif

#endif
