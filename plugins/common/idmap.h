/* A hash map from any 64-bit key to a number other than 0, or to a pointer other than NULL. */
#ifndef COMMON_IDMAP_H
#define COMMON_IDMAP_H

#include <stddef.h>
#include <stdint.h>

struct idmap_slot {
    uint64_t key;
    uint64_t value; /* 0 in a free slot */
};

/* All zeros is an empty map. */
struct idmap {
    struct idmap_slot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

/* Frees the table, not what its values point to, and leaves an empty map. */
void idmap_finish(struct idmap *map);

/* The key's value; 0 or NULL if it has none. */
uint64_t idmap_get(const struct idmap *map, uint64_t key);
void *idmap_get_ptr(const struct idmap *map, uint64_t key);

/* Add or replace. Return 0 or -ENOMEM; replacing never fails. Putting 0 or NULL removes the key. */
int idmap_put(struct idmap *map, uint64_t key, uint64_t value);
int idmap_put_ptr(struct idmap *map, uint64_t key, const void *value);

/* Remove the key and return the value that it had; 0 or NULL if it had none. */
uint64_t idmap_remove(struct idmap *map, uint64_t key);
void *idmap_remove_ptr(struct idmap *map, uint64_t key);

/*
 * Step through the values in no particular order, until 0 or NULL. `cursor` starts at 0 and `key`
 * may be NULL. No key may be added or removed meanwhile.
 */
uint64_t idmap_next(const struct idmap *map, size_t *cursor, uint64_t *key);
void *idmap_next_ptr(const struct idmap *map, size_t *cursor, uint64_t *key);

/* One key from two numbers, such as a source and a pid. */
static inline uint64_t idmap_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif
