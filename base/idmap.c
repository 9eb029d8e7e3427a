/* Open addressing with linear probing. Removal closes the gap, so churn leaves no tombstones. */
#include <tracewire/sdk/base/idmap.h>

#include <tracewire/sdk/base/hash.h>

#include <errno.h>
#include <stdlib.h>

void tw_idmap_finish(struct tw_idmap *map)
{
    free(map->slots);
    *map = (struct tw_idmap){0};
}

/* The key's slot, or the free one where it belongs. */
static struct tw_idmap_slot *idmap_find(const struct tw_idmap *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = tw_hash_number(key) & mask;

    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static int idmap_grow(struct tw_idmap *map)
{
    struct tw_idmap larger = {.capacity = map->capacity ? map->capacity * 2 : 16,
                              .count = map->count};

    larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
    if (!larger.slots)
        return -ENOMEM;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value)
            *idmap_find(&larger, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = larger;
    return 0;
}

uint64_t tw_idmap_get(const struct tw_idmap *map, uint64_t key)
{
    return map->count ? idmap_find(map, key)->value : 0;
}

int tw_idmap_put(struct tw_idmap *map, uint64_t key, uint64_t value)
{
    if (!value) {
        tw_idmap_remove(map, key);
        return 0;
    }
    if (map->count >= map->capacity / 4 * 3 && !tw_idmap_get(map, key) && idmap_grow(map) < 0)
        return -ENOMEM;

    struct tw_idmap_slot *slot = idmap_find(map, key);
    map->count += !slot->value;
    *slot = (struct tw_idmap_slot){key, value};
    return 0;
}

uint64_t tw_idmap_remove(struct tw_idmap *map, uint64_t key)
{
    if (!map->count)
        return 0;

    struct tw_idmap_slot *slots = map->slots;
    size_t mask = map->capacity - 1;
    size_t gap = idmap_find(map, key) - slots;
    uint64_t value = slots[gap].value;

    if (!value)
        return 0;
    for (size_t at = (gap + 1) & mask; slots[at].value; at = (at + 1) & mask) {
        size_t from_home = (at - tw_hash_number(slots[at].key)) & mask;

        if (from_home >= ((at - gap) & mask)) {
            slots[gap] = slots[at];
            gap = at;
        }
    }
    slots[gap].value = 0;
    map->count--;
    return value;
}

uint64_t tw_idmap_next(const struct tw_idmap *map, size_t *cursor, uint64_t *key)
{
    while (*cursor < map->capacity) {
        const struct tw_idmap_slot *slot = &map->slots[(*cursor)++];

        if (!slot->value)
            continue;
        if (key)
            *key = slot->key;
        return slot->value;
    }
    return 0;
}

void *tw_idmap_get_ptr(const struct tw_idmap *map, uint64_t key)
{
    return (void *)(uintptr_t)tw_idmap_get(map, key);
}

int tw_idmap_put_ptr(struct tw_idmap *map, uint64_t key, void *value)
{
    return tw_idmap_put(map, key, (uintptr_t)value);
}

void *tw_idmap_remove_ptr(struct tw_idmap *map, uint64_t key)
{
    return (void *)(uintptr_t)tw_idmap_remove(map, key);
}

void *tw_idmap_next_ptr(const struct tw_idmap *map, size_t *cursor, uint64_t *key)
{
    return (void *)(uintptr_t)tw_idmap_next(map, cursor, key);
}
