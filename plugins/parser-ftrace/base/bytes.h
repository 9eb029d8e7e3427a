/* Integers in another machine's byte order. */
#ifndef FTRACE_BASE_BYTES_H
#define FTRACE_BASE_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t bytes_load32(const char *at, bool big_endian)
{
    uint32_t value;

    memcpy(&value, at, sizeof(value));
    return big_endian ? be32toh(value) : le32toh(value);
}

/* Whether bytes_load takes that size. */
static inline bool bytes_is_integer_size(size_t size)
{
    return size == 8 || size == 4 || size == 2 || size == 1;
}

static inline uint64_t bytes_load(const char *at, size_t size, bool big_endian)
{
    uint16_t half;
    uint64_t whole;

    if (size == sizeof(whole)) {
        memcpy(&whole, at, sizeof(whole));
        return big_endian ? be64toh(whole) : le64toh(whole);
    }
    if (size == 4)
        return bytes_load32(at, big_endian);
    if (size == 1)
        return (unsigned char)*at;
    memcpy(&half, at, sizeof(half));
    return big_endian ? be16toh(half) : le16toh(half);
}

static inline int64_t bytes_sign_extend(uint64_t value, size_t size)
{
    uint64_t sign = UINT64_C(1) << (size * 8 - 1);

    return (int64_t)((value ^ sign) - sign);
}

/* The low `size` bytes, from 1 to 8, extended by their sign or by zeros. */
static inline uint64_t bytes_extend(uint64_t value, size_t size, bool is_signed)
{
    value &= UINT64_MAX >> (64 - size * 8);
    return is_signed ? (uint64_t)bytes_sign_extend(value, size) : value;
}

#endif
