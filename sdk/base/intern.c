#include <tracewire/sdk/base/intern.h>

#include <tracewire/sdk/base/hash.h>

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_WORDS (16U * 1024)

/* There are twice as many slots as the pool has capacity. */
struct tw_intern_slot {
    uint32_t hash;
    uint32_t id; /* 0 in a free slot */
};

struct tw_intern_block {
    struct tw_intern_block *next;
    size_t free_words;
    uint32_t words[];
};

void tw_intern_finish(struct tw_intern *pool)
{
    for (struct tw_intern_block *block = pool->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(pool->strings);
    free(pool->slots);
    *pool = (struct tw_intern){0};
}

void tw_intern_seal(struct tw_intern *pool)
{
    free(pool->slots);
    pool->slots = NULL;
}

const char *tw_intern_get(const struct tw_intern *pool, uint32_t id, size_t *length)
{
    static const uint32_t empty[2];
    const uint32_t *words = id ? (const void *)pool->strings[id] : &empty[1];

    if (length)
        *length = words[-1];
    return (const char *)words;
}

/* The slot of those bytes, or the free one where they belong. */
static struct tw_intern_slot *intern_probe(const struct tw_intern *pool, uint32_t hash,
                                           const void *data, size_t length)
{
    size_t mask = (size_t)pool->capacity * 2 - 1;

    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct tw_intern_slot *slot = &pool->slots[at];
        size_t other_length;

        if (!slot->id)
            return slot;
        if (slot->hash != hash)
            continue;
        const char *other = tw_intern_get(pool, slot->id, &other_length);
        if (other_length == length && (length == 0 || memcmp(other, data, length) == 0))
            return slot;
    }
}

static int intern_grow(struct tw_intern *pool)
{
    if (pool->capacity >= 1U << 30)
        return -ENOMEM;

    size_t capacity = pool->capacity ? (size_t)pool->capacity * 2 : 64;
    const char **strings = reallocarray(pool->strings, capacity + 1, sizeof(*strings));
    if (!strings)
        return -ENOMEM;
    pool->strings = strings;

    size_t mask = capacity * 2 - 1;
    struct tw_intern_slot *slots = calloc(mask + 1, sizeof(*slots));
    if (!slots)
        return -ENOMEM;
    for (size_t i = 0; i < (size_t)pool->capacity * 2; i++) {
        size_t at = pool->slots[i].hash & mask;

        if (!pool->slots[i].id)
            continue;
        while (slots[at].id)
            at = (at + 1) & mask;
        slots[at] = pool->slots[i];
    }
    free(pool->slots);
    pool->slots = slots;
    pool->capacity = capacity;
    return 0;
}

/* Blocks fill from their end. */
static uint32_t *intern_allocate(struct tw_intern *pool, size_t words)
{
    struct tw_intern_block *block = pool->blocks;

    if (!block || block->free_words < words) {
        /* A large string gets a block to itself, behind the one that is being filled. */
        bool large = words > BLOCK_WORDS / 8;
        size_t size = large ? words : BLOCK_WORDS;
        struct tw_intern_block **place = large && block ? &block->next : &pool->blocks;

        block = malloc(sizeof(*block) + size * sizeof(uint32_t));
        if (!block)
            return NULL;
        block->next = *place;
        block->free_words = size;
        *place = block;
    }
    block->free_words -= words;
    return &block->words[block->free_words];
}

uint32_t tw_intern_add(struct tw_intern *pool, const void *data, size_t length)
{
    if (length > INT32_MAX || (pool->count == pool->capacity && intern_grow(pool) < 0))
        return 0;

    uint32_t hash = tw_hash_bytes(data, length);
    struct tw_intern_slot *slot = intern_probe(pool, hash, data, length);
    if (slot->id)
        return slot->id;

    uint32_t *words = intern_allocate(pool, 2 + length / sizeof(uint32_t));
    if (!words)
        return 0;
    char *copy = (char *)&words[1];
    words[0] = length;
    if (length > 0)
        memcpy(copy, data, length);
    copy[length] = '\0';
    pool->strings[++pool->count] = copy;
    *slot = (struct tw_intern_slot){hash, pool->count};
    return slot->id;
}

uint32_t tw_intern_find(const struct tw_intern *pool, const void *data, size_t length)
{
    return pool->count ? intern_probe(pool, tw_hash_bytes(data, length), data, length)->id : 0;
}
