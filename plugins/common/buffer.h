/* Growable bytes, for putting output together. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/*
 * All zeros is an empty buffer. Adding returns nothing: a failed allocation sets `failed`, which
 * stays set until buffer_clear, so check it once before using the bytes.
 */
struct buffer {
    char *data; /* NULL until something is added */
    size_t length;
    size_t capacity;
    bool failed;
};

/* Frees the bytes and leaves an empty buffer. */
void buffer_finish(struct buffer *buffer);

/* The slow half of buffer_reserve. */
char *buffer_grow(struct buffer *buffer, size_t more);

/* Room for `more` bytes at the end, or NULL. The caller adds what it wrote to `length`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (more < buffer->capacity - buffer->length)
        return buffer->data + buffer->length;
    return buffer_grow(buffer, more);
}

/* Empties it and keeps the memory. */
static inline void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    buffer->failed = false;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t length)
{
    char *end = length ? buffer_reserve(buffer, length) : NULL;

    if (end) {
        memcpy(end, data, length);
        buffer->length += length;
    }
}

static inline void buffer_add_char(struct buffer *buffer, char byte)
{
    buffer_add(buffer, &byte, 1);
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

void buffer_add_repeated(struct buffer *buffer, char byte, size_t count);

/* Numbers, without printf. Hexadecimal is in lower case and has no prefix. */
void buffer_add_int(struct buffer *buffer, int64_t number);
void buffer_add_uint(struct buffer *buffer, uint64_t number);
void buffer_add_hex(struct buffer *buffer, uint64_t number);

/* A decimal number with `fill` before it, up to `width` bytes in all. */
void buffer_add_padded(struct buffer *buffer, uint64_t number, size_t width, char fill);

/* The shortest form that reads back the same, with a point or an exponent, in any locale. */
void buffer_add_real(struct buffer *buffer, double number);

/* Two hexadecimal digits for each byte. */
void buffer_add_hex_bytes(struct buffer *buffer, const void *data, size_t length);

void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The bytes with a NUL after them, valid until the next change; "" if the buffer has failed. */
const char *buffer_string(struct buffer *buffer);

#endif
