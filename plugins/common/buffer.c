#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_CAPACITY 256

static const char hex_digits[] = "0123456789abcdef";

void buffer_finish(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

char *buffer_grow(struct buffer *buffer, size_t more)
{
    size_t capacity = buffer->capacity ? buffer->capacity : FIRST_CAPACITY;
    char *data = NULL;

    if (more < SIZE_MAX / 2 - buffer->length) {
        while (capacity <= buffer->length + more)
            capacity *= 2;
        data = realloc(buffer->data, capacity);
    }
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->length;
}

void buffer_add_repeated(struct buffer *buffer, char byte, size_t count)
{
    char *end = count ? buffer_reserve(buffer, count) : NULL;

    if (end) {
        memset(end, byte, count);
        buffer->length += count;
    }
}

static size_t count_digits(uint64_t number)
{
    size_t count = 1;

    for (; number >= 10000; number /= 10000)
        count += 4;
    return count + (number >= 10) + (number >= 100) + (number >= 1000);
}

void buffer_add_padded(struct buffer *buffer, uint64_t number, size_t width, char fill)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    size_t digits = count_digits(number);
    size_t length = digits > width ? digits : width;
    char *start = buffer_reserve(buffer, length);

    if (!start)
        return;
    buffer->length += length;

    char *at = start + length;
    for (; digits >= 2; digits -= 2, number /= 100) {
        at -= 2;
        memcpy(at, pairs + number % 100 * 2, 2);
    }
    if (digits)
        *--at = (char)('0' + number);
    while (at > start)
        *--at = fill;
}

void buffer_add_uint(struct buffer *buffer, uint64_t number)
{
    if (number < 10)
        buffer_add_char(buffer, (char)('0' + number));
    else
        buffer_add_padded(buffer, number, 0, ' ');
}

void buffer_add_int(struct buffer *buffer, int64_t number)
{
    if (number < 0)
        buffer_add_char(buffer, '-');
    buffer_add_uint(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void buffer_add_hex(struct buffer *buffer, uint64_t number)
{
    size_t length = (size_t)(67 - __builtin_clzll(number | 1)) / 4;
    char *start = buffer_reserve(buffer, length);

    if (!start)
        return;
    buffer->length += length;
    for (; length > 0; number >>= 4)
        start[--length] = hex_digits[number & 15];
}

void buffer_add_real(struct buffer *buffer, double number)
{
    char text[40];

    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof(text), "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }

    /* What follows the digits is the locale's decimal point, an exponent, "inf" or "nan". */
    size_t whole = strspn(text, "-0123456789");
    const char *rest = text + whole;

    buffer_add(buffer, text, whole);
    if (!*rest) {
        rest = ".0";
    } else if (!strchr("ein", *rest)) {
        buffer_add_char(buffer, '.');
        rest += strcspn(rest, "0123456789");
    }
    buffer_add_string(buffer, rest);
}

void buffer_add_hex_bytes(struct buffer *buffer, const void *data, size_t length)
{
    const unsigned char *bytes = data;
    char *at = buffer_reserve(buffer, length * 2);

    if (!at)
        return;
    buffer->length += length * 2;
    for (size_t i = 0; i < length; i++) {
        *at++ = hex_digits[bytes[i] >> 4];
        *at++ = hex_digits[bytes[i] & 15];
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    size_t want = 64;

    for (char *end; (end = buffer_reserve(buffer, want));) {
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;

        va_start(arguments, format);
        int length = vsnprintf(end, room, format, arguments);
        va_end(arguments);
        if (length < 0) {
            buffer->failed = true;
            return;
        }
        want = (size_t)length;
        if (want < room) {
            buffer->length += want;
            return;
        }
    }
}

const char *buffer_string(struct buffer *buffer)
{
    char *end = buffer_reserve(buffer, 1);

    if (!end || buffer->failed)
        return "";
    *end = '\0';
    return buffer->data;
}
