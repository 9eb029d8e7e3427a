/* A pool that keeps one copy of each byte string and numbers them, from 1 in order of arrival. */
#ifndef TRACEWIRE_SDK_INTERN_H
#define TRACEWIRE_SDK_INTERN_H

#include <tracewire/sdk/base/array.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All zeros is an empty pool. */
struct tw_intern {
    uint32_t count; /* which is also the newest id */
    uint32_t capacity;
    uint32_t *places; /* by id */
    uint32_t *slots;
    TW_ARRAY(uint32_t *) blocks;
    uint32_t next_place, free_words; /* of the block that is being filled */
};

/* Frees every string and leaves an empty pool. */
void tw_intern_finish(struct tw_intern *pool);

/* The id of those bytes, which are copied if they are new; 0 without memory. */
uint32_t tw_intern_add(struct tw_intern *pool, const void *data, size_t length);

/* The same, but 0 if they are not in the pool. */
uint32_t tw_intern_find(const struct tw_intern *pool, const void *data, size_t length);

/* Frees the index to save memory. Afterwards only tw_intern_get and tw_intern_finish work. */
void tw_intern_seal(struct tw_intern *pool);

/*
 * The bytes of an id, which never move. They are aligned for uint32_t, so that a list of ids can be
 * interned too, and a NUL follows them. Id 0 gives "". `length` may be NULL.
 */
const char *tw_intern_get(const struct tw_intern *pool, uint32_t id, size_t *length);

#ifdef __cplusplus
}
#endif

#endif
