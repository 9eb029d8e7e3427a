#include "table.h"

#include <stdlib.h>

static size_t home_of(const struct table *table, uint64_t key)
{
    key = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15U;
    return (key >> 32) & (table->capacity - 1);
}

/* The slot that holds the key, or the free one where it would go. */
static struct table_slot *slot_for(const struct table *table, uint64_t key)
{
    size_t i = home_of(table, key);

    while (table->slots[i].value && table->slots[i].key != key)
        i = (i + 1) & (table->capacity - 1);
    return &table->slots[i];
}

uint64_t table_get(const struct table *table, uint64_t key)
{
    return table->count ? slot_for(table, key)->value : 0;
}

static bool grow(struct table *table)
{
    struct table grown = {.capacity = table->capacity ? table->capacity * 2 : 64};

    grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].value)
            *slot_for(&grown, table->slots[i].key) = table->slots[i];
    }
    grown.count = table->count;
    free(table->slots);
    *table = grown;
    return true;
}

bool table_put(struct table *table, uint64_t key, uint64_t value)
{
    struct table_slot *slot;

    if (table->count >= table->capacity / 4 * 3 && !grow(table))
        return false;
    slot = slot_for(table, key);
    table->count += !slot->value;
    *slot = (struct table_slot){key, value};
    return true;
}

uint64_t table_take(struct table *table, uint64_t key)
{
    uint64_t value = table_get(table, key);
    size_t mask = table->capacity - 1, hole;

    if (!value)
        return 0;
    /* Later entries move back into the hole unless that would put them before their home. */
    hole = slot_for(table, key) - table->slots;
    for (size_t i = (hole + 1) & mask; table->slots[i].value; i = (i + 1) & mask) {
        if (((i - home_of(table, table->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            table->slots[hole] = table->slots[i];
            hole = i;
        }
    }
    table->slots[hole].value = 0;
    table->count--;
    return value;
}

void table_clear(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
