#include "model/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define COMPRESSION_LEVEL 1

void pool_finish(struct pool *pool, struct pool_cache *cache)
{
    for (size_t i = 0; i < POOL_CACHE_SIZE; i++) {
        if (cache->pools[i] == pool)
            cache->pools[i] = NULL;
    }
    tw_intern_finish(&pool->strings);
    free(pool->compressed);
    free(pool->unpacked);
}

/*
 * The form that `unpacked` has, but with each offset as the distance from the one before, which
 * compresses far better. NULL without memory, or if the offsets would not fit.
 */
static uint32_t *flatten(const struct tw_intern *strings, size_t *size)
{
    size_t at = (strings->count + 2) * sizeof(uint32_t), length;
    uint32_t *offsets;

    *size = at;
    for (uint32_t id = 0; id <= strings->count; id++) {
        tw_intern_get(strings, id, &length);
        *size += length + 1;
    }
    offsets = *size <= UINT32_MAX ? malloc(*size) : NULL;
    if (!offsets)
        return NULL;
    offsets[0] = (uint32_t)at;
    for (uint32_t id = 0; id <= strings->count; id++, at += length + 1) {
        const char *string = tw_intern_get(strings, id, &length);

        offsets[id + 1] = (uint32_t)length + 1;
        memcpy((char *)offsets + at, string, length + 1);
    }
    return offsets;
}

int pool_compress(struct pool *pool)
{
    size_t size, length = 0;
    uint32_t *flat = flatten(&pool->strings, &size);
    void *scratch = flat ? malloc(ZSTD_compressBound(size)) : NULL;

    if (scratch)
        length = ZSTD_compress(scratch, ZSTD_compressBound(size), flat, size, COMPRESSION_LEVEL);
    /* A copy of the right size leaves no holes in the heap, as shrinking the scratch would. */
    if (scratch && !ZSTD_isError(length) && (pool->compressed = malloc(length))) {
        memcpy(pool->compressed, scratch, length);
        pool->compressed_size = length;
        tw_intern_finish(&pool->strings);
    }
    free(scratch);
    free(flat);
    return pool->compressed ? 0 : -ENOMEM;
}

int pool_load(struct pool *pool, struct pool_cache *cache)
{
    struct pool **slot = &cache->pools[cache->next];
    size_t size;

    if (!pool->compressed || pool->unpacked)
        return 0;
    if (*slot) {
        free((*slot)->unpacked);
        (*slot)->unpacked = NULL;
    }
    *slot = pool;
    cache->next = (cache->next + 1) % POOL_CACHE_SIZE;
    size = ZSTD_getFrameContentSize(pool->compressed, pool->compressed_size);
    pool->unpacked = malloc(size);
    if (pool->unpacked &&
        ZSTD_decompress(pool->unpacked, size, pool->compressed, pool->compressed_size) == size) {
        for (size_t i = 1; i < pool->unpacked[0] / sizeof(uint32_t); i++)
            pool->unpacked[i] += pool->unpacked[i - 1];
        return 0;
    }
    free(pool->unpacked);
    pool->unpacked = NULL;
    return -ENOMEM;
}

const char *pool_get(const struct pool *pool, uint32_t id, size_t *length)
{
    if (!pool->compressed)
        return tw_intern_get(&pool->strings, id, length);
    if (length)
        *length = pool->unpacked[id + 1] - pool->unpacked[id] - 1;
    return (const char *)pool->unpacked + pool->unpacked[id];
}
