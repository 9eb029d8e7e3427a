/*
 * A pool may hold millions of short strings, so it spends few bytes on each: one word for its
 * length, one for its place, and two for the index.
 */
#include <tracewire/sdk/base/intern.h>

#include <tracewire/sdk/base/hash.h>

#include <errno.h>

/* A place is the number of a block, and then that of a word in it. */
#define WORD_BITS   14
#define BLOCK_WORDS (1U << WORD_BITS)
#define MAX_BLOCKS  (1U << (32 - WORD_BITS))

void tw_intern_finish(struct tw_intern *pool)
{
    for (uint32_t i = 0; i < pool->blocks.count; i++)
        free(pool->blocks.items[i]);
    free(pool->blocks.items);
    free(pool->places);
    free(pool->slots);
    *pool = (struct tw_intern){0};
}

void tw_intern_seal(struct tw_intern *pool)
{
    free(pool->slots);
    pool->slots = NULL;
}

static uint32_t *words_at(const struct tw_intern *pool, uint32_t place)
{
    return &pool->blocks.items[place / BLOCK_WORDS][place % BLOCK_WORDS];
}

const char *tw_intern_get(const struct tw_intern *pool, uint32_t id, size_t *length)
{
    static const uint32_t empty[2];
    const uint32_t *words = id ? words_at(pool, pool->places[id]) : empty;

    if (length)
        *length = words[0];
    return (const char *)&words[1];
}

/* There are twice as many slots as ids. Each has an id in these bits, and its hash in the rest. */
static uint32_t id_mask(const struct tw_intern *pool)
{
    return pool->capacity * 2 - 1;
}

/* The slot of those bytes, or the free one where they belong. */
static uint32_t *intern_probe(const struct tw_intern *pool, uint32_t hash, const void *data,
                              size_t length)
{
    uint32_t mask = id_mask(pool);

    for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &pool->slots[at];
        size_t other_length;

        if (!*slot)
            return slot;
        if ((*slot ^ hash) & ~mask)
            continue;
        const char *other = tw_intern_get(pool, *slot & mask, &other_length);
        if (other_length == length && (length == 0 || memcmp(other, data, length) == 0))
            return slot;
    }
}

static int intern_grow(struct tw_intern *pool)
{
    uint32_t capacity = pool->capacity ? pool->capacity * 2 : 64;

    if (capacity > 1U << 30)
        return -ENOMEM;

    uint32_t *places = reallocarray(pool->places, (size_t)capacity + 1, sizeof(*places));
    if (!places)
        return -ENOMEM;
    pool->places = places;

    uint32_t *slots = calloc((size_t)capacity * 2, sizeof(*slots));
    if (!slots)
        return -ENOMEM;
    free(pool->slots);
    pool->slots = slots;
    pool->capacity = capacity;
    for (uint32_t id = 1; id <= pool->count; id++) {
        size_t length;
        const char *data = tw_intern_get(pool, id, &length);
        uint32_t hash = tw_hash_bytes(data, length);

        *intern_probe(pool, hash, data, length) = (hash & ~id_mask(pool)) | id;
    }
    return 0;
}

static int add_block(struct tw_intern *pool, size_t words, uint32_t *place)
{
    uint32_t *block = pool->blocks.count < MAX_BLOCKS ? malloc(words * sizeof(*block)) : NULL;

    if (!block || TW_ARRAY_ADD(&pool->blocks, block) < 0) {
        free(block);
        return -ENOMEM;
    }
    *place = (pool->blocks.count - 1) * BLOCK_WORDS;
    return 0;
}

static int intern_allocate(struct tw_intern *pool, size_t words, uint32_t *place)
{
    /* A large string gets a block to itself. */
    if (words > BLOCK_WORDS / 8)
        return add_block(pool, words, place);
    if (words > pool->free_words) {
        if (add_block(pool, BLOCK_WORDS, &pool->next_place) < 0)
            return -ENOMEM;
        pool->free_words = BLOCK_WORDS;
    }
    *place = pool->next_place;
    pool->next_place += words;
    pool->free_words -= words;
    return 0;
}

uint32_t tw_intern_add(struct tw_intern *pool, const void *data, size_t length)
{
    if (length > INT32_MAX || (pool->count == pool->capacity && intern_grow(pool) < 0))
        return 0;

    uint32_t hash = tw_hash_bytes(data, length), place;
    uint32_t *slot = intern_probe(pool, hash, data, length);
    if (*slot)
        return *slot & id_mask(pool);
    if (intern_allocate(pool, 2 + length / sizeof(uint32_t), &place) < 0)
        return 0;

    uint32_t *words = words_at(pool, place);
    char *copy = (char *)&words[1];
    words[0] = length;
    if (length > 0)
        memcpy(copy, data, length);
    copy[length] = '\0';
    pool->places[++pool->count] = place;
    *slot = (hash & ~id_mask(pool)) | pool->count;
    return pool->count;
}

uint32_t tw_intern_find(const struct tw_intern *pool, const void *data, size_t length)
{
    if (!pool->count)
        return 0;
    return *intern_probe(pool, tw_hash_bytes(data, length), data, length) & id_mask(pool);
}
