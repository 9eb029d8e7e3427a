/* A pool that keeps one copy of each byte string and numbers them, from 1 in order of arrival. */
#ifndef COMMON_INTERN_H
#define COMMON_INTERN_H

#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty pool. */
struct intern {
    uint32_t count; /* which is also the newest id */
    uint32_t capacity;
    const char **strings; /* by id; each has its length in the four bytes before it */
    struct intern_slot *slots;
    struct intern_block *blocks;
};

/* Frees every string and leaves an empty pool. */
void intern_finish(struct intern *pool);

/* The id of those bytes, which are copied if they are new; 0 without memory. */
uint32_t intern_add(struct intern *pool, const void *data, size_t length);

/* The same, but 0 if they are not in the pool. */
uint32_t intern_find(const struct intern *pool, const void *data, size_t length);

/* Frees what only adding and finding need. After it, only intern_get and intern_finish work. */
void intern_seal(struct intern *pool);

/*
 * The bytes of an id, which never move. They are aligned for uint32_t, so that a list of ids can be
 * interned too, and a NUL follows them. Id 0 gives "". `length` may be NULL.
 */
const char *intern_get(const struct intern *pool, uint32_t id, size_t *length);

#endif
