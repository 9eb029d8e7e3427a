/* Fast hashes for tables in memory. They differ between machines, so never write one out. */
#ifndef TRACEWIRE_SDK_HASH_H
#define TRACEWIRE_SDK_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No two numbers have the same hash, and every bit of the result depends on every bit of the
 * number. */
static inline uint64_t tw_hash_number(uint64_t number)
{
    number = (number ^ number >> 32) * 0x9e3779b97f4a7c15U;
    number = (number ^ number >> 29) * 0xbf58476d1ce4e5b9U;
    return number ^ number >> 32;
}

/* Adds a number to a hash. The order matters. */
static inline uint64_t tw_hash_add(uint64_t hash, uint64_t number)
{
    return tw_hash_number(tw_hash_number(hash + 1) + number);
}

static inline uint64_t tw_hash_bytes(const void *data, size_t length)
{
    const unsigned char *at = (const unsigned char *)data;
    uint64_t hash = tw_hash_number(length);
    uint64_t word;

    for (; length >= sizeof(word); at += sizeof(word), length -= sizeof(word)) {
        memcpy(&word, at, sizeof(word));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | *at++;
    return tw_hash_number(hash ^ word);
}

#ifdef __cplusplus
}
#endif

#endif
