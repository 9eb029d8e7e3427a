/* A hash map from any 64-bit key to a number other than 0, or to a pointer other than NULL. */
#ifndef TRACEWIRE_SDK_IDMAP_H
#define TRACEWIRE_SDK_IDMAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tw_idmap_slot {
    uint64_t key;
    uint64_t value; /* 0 in a free slot */
};

/* All zeros is an empty map. */
struct tw_idmap {
    struct tw_idmap_slot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

/* Frees the table, not what its values point to, and leaves an empty map. */
void tw_idmap_finish(struct tw_idmap *map);

/* The key's value; 0 or NULL if it has none. */
uint64_t tw_idmap_get(const struct tw_idmap *map, uint64_t key);
void *tw_idmap_get_ptr(const struct tw_idmap *map, uint64_t key);

/* Add or replace. Return 0 or -ENOMEM; replacing never fails. Putting 0 or NULL removes the key. */
int tw_idmap_put(struct tw_idmap *map, uint64_t key, uint64_t value);
int tw_idmap_put_ptr(struct tw_idmap *map, uint64_t key, void *value);

/* Remove the key and return the value that it had; 0 or NULL if it had none. */
uint64_t tw_idmap_remove(struct tw_idmap *map, uint64_t key);
void *tw_idmap_remove_ptr(struct tw_idmap *map, uint64_t key);

/*
 * Step through the values in no particular order, until 0 or NULL. `cursor` starts at 0 and `key`
 * may be NULL. No key may be added or removed meanwhile.
 */
uint64_t tw_idmap_next(const struct tw_idmap *map, size_t *cursor, uint64_t *key);
void *tw_idmap_next_ptr(const struct tw_idmap *map, size_t *cursor, uint64_t *key);

/* One key from two numbers, such as a source and a pid. */
static inline uint64_t tw_idmap_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#ifdef __cplusplus
}
#endif

#endif
