/* Growable bytes, for putting output together. */
#ifndef TRACEWIRE_SDK_BUFFER_H
#define TRACEWIRE_SDK_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * All zeros is an empty buffer. Adding returns nothing: a failed allocation sets `failed`, which
 * stays set until tw_buffer_clear, so check it once before using the bytes.
 */
struct tw_buffer {
    char *data; /* NULL until something is added */
    size_t length;
    size_t capacity;
    bool failed;
};

/* Frees the bytes and leaves an empty buffer. */
void tw_buffer_finish(struct tw_buffer *buffer);

/* Makes the buffer larger. Call tw_buffer_reserve instead, which does this only when it must. */
char *tw_buffer_grow(struct tw_buffer *buffer, size_t more);

/* Returns room for `more` bytes at the end, or NULL. Add the number that you wrote to `length`. */
static inline char *tw_buffer_reserve(struct tw_buffer *buffer, size_t more)
{
    if (more < buffer->capacity - buffer->length)
        return buffer->data + buffer->length;
    return tw_buffer_grow(buffer, more);
}

/* Empties it and keeps the memory. */
static inline void tw_buffer_clear(struct tw_buffer *buffer)
{
    buffer->length = 0;
    buffer->failed = false;
}

static inline void tw_buffer_add(struct tw_buffer *buffer, const void *data, size_t length)
{
    char *end = length ? tw_buffer_reserve(buffer, length) : NULL;

    if (end) {
        memcpy(end, data, length);
        buffer->length += length;
    }
}

static inline void tw_buffer_add_char(struct tw_buffer *buffer, char byte)
{
    tw_buffer_add(buffer, &byte, 1);
}

static inline void tw_buffer_add_string(struct tw_buffer *buffer, const char *string)
{
    tw_buffer_add(buffer, string, strlen(string));
}

void tw_buffer_add_repeated(struct tw_buffer *buffer, char byte, size_t count);

/* These add a number, faster than printf does. Hexadecimal is in lower case and has no prefix. */
void tw_buffer_add_int(struct tw_buffer *buffer, int64_t number);
void tw_buffer_add_uint(struct tw_buffer *buffer, uint64_t number);
void tw_buffer_add_hex(struct tw_buffer *buffer, uint64_t number);

/* Adds a decimal number with `fill` before it, up to `width` bytes in all. */
void tw_buffer_add_padded(struct tw_buffer *buffer, uint64_t number, size_t width, char fill);

/* Adds the shortest form that reads back the same, with a point or an exponent, in any locale. */
void tw_buffer_add_real(struct tw_buffer *buffer, double number);

/* Adds two hexadecimal digits for each byte. */
void tw_buffer_add_hex_bytes(struct tw_buffer *buffer, const void *data, size_t length);

void tw_buffer_printf(struct tw_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void tw_buffer_vprintf(struct tw_buffer *buffer, const char *format, va_list list)
    __attribute__((format(printf, 2, 0)));

/* The bytes with a NUL after them, valid until the next change; "" if the buffer has failed. */
const char *tw_buffer_string(struct tw_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
