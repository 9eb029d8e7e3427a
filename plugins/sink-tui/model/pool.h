/*
 * Numbered strings, each kept once. A pool that is full is compressed, and unpacked again when it
 * is read. Only the pools that were unpacked last stay so, which keeps a million rows small.
 */
#ifndef TUI_POOL_H
#define TUI_POOL_H

#include <tracewire/sdk/base/intern.h>

/* Enough for a screen on which every row is from another pool. */
#define POOL_CACHE_SIZE 64

/* All zeros is an empty pool. Add to `strings` until it is compressed. */
struct pool {
    struct tw_intern strings;
    void *compressed; /* NULL until then */
    size_t compressed_size;
    uint32_t *unpacked; /* the offset of each string and of the end, and then the strings */
};

/* All zeros is empty. */
struct pool_cache {
    struct pool *pools[POOL_CACHE_SIZE];
    size_t next;
};

void pool_finish(struct pool *pool, struct pool_cache *cache);

/* No string can be added afterwards. Returns 0 or -ENOMEM. */
int pool_compress(struct pool *pool);

/* Makes the pool readable until this is next called for another. Returns 0 or -ENOMEM. */
int pool_load(struct pool *pool, struct pool_cache *cache);

/* Works as tw_intern_get does, on a pool that is readable. The bytes are not aligned. */
const char *pool_get(const struct pool *pool, uint32_t id, size_t *length);

#endif
