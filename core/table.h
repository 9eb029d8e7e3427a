/* A hash table from 64-bit keys to numbers or pointers. All zero is an empty one. */
#ifndef TW_TABLE_H
#define TW_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
    uint64_t key;
    uint64_t value; /* 0 marks a free slot, so it cannot be stored */
};

struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

/* The key's value, or 0. */
uint64_t table_get(const struct table *table, uint64_t key);

/* Adds or replaces. False without memory. */
bool table_put(struct table *table, uint64_t key, uint64_t value);

/* Removes the key, and returns the value that it had, or 0. */
uint64_t table_take(struct table *table, uint64_t key);

void table_clear(struct table *table);

#endif
