#include <tracewire/sdk/base/buffer.h>

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_CAPACITY 256
#define MAX_DIGITS     20
#define NUMBER_ROOM    24

static const char hex_digits[] = "0123456789abcdef";

void tw_buffer_finish(struct tw_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct tw_buffer){0};
}

char *tw_buffer_grow(struct tw_buffer *buffer, size_t more)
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

void tw_buffer_add_repeated(struct tw_buffer *buffer, char byte, size_t count)
{
    char *end = count ? tw_buffer_reserve(buffer, count) : NULL;

    if (end) {
        memset(end, byte, count);
        buffer->length += count;
    }
}

/* The eight digits of a number below 10^8, one to a byte, with the first in the lowest. */
static inline uint64_t spread_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007fU; /* each half / 100 */
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000fU; /* each quarter / 10 */

    return tens | (twos - tens * 10) << 8;
}

/* Stores eight bytes, of which the digits after the first `skipped` count. Returns their end. */
static inline char *store_digits(char *at, uint64_t digits, unsigned skipped)
{
    uint64_t text = htole64((digits | 0x3030303030303030U) >> 8 * skipped);

    memcpy(at, &text, sizeof(text));
    return at + sizeof(text) - skipped;
}

static inline char *store_leading(char *at, uint32_t number)
{
    uint64_t digits = spread_digits(number);

    return store_digits(at, digits, (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8);
}

/* Needs NUMBER_ROOM bytes, and returns the end of those that count. */
static inline char *store_number(char *at, uint64_t number)
{
    const uint64_t chunk = 100000000;
    uint64_t upper = number / chunk;

    if (number < 10) {
        *at = (char)('0' + number);
        return at + 1;
    }
    if (number < chunk)
        return store_leading(at, (uint32_t)number);
    if (upper < chunk) {
        at = store_leading(at, (uint32_t)upper);
    } else {
        at = store_leading(at, (uint32_t)(upper / chunk));
        at = store_digits(at, spread_digits((uint32_t)(upper % chunk)), 0);
    }
    return store_digits(at, spread_digits((uint32_t)(number % chunk)), 0);
}

void tw_buffer_add_uint(struct tw_buffer *buffer, uint64_t number)
{
    char *end = tw_buffer_reserve(buffer, NUMBER_ROOM);

    if (end)
        buffer->length += (size_t)(store_number(end, number) - end);
}

void tw_buffer_add_int(struct tw_buffer *buffer, int64_t number)
{
    if (number < 0)
        tw_buffer_add_char(buffer, '-');
    tw_buffer_add_uint(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void tw_buffer_add_padded(struct tw_buffer *buffer, uint64_t number, size_t width, char fill)
{
    char *start = tw_buffer_reserve(buffer, width + NUMBER_ROOM);
    size_t length = 1;

    if (!start)
        return;
    for (uint64_t least = 10; length < width && length < MAX_DIGITS && number >= least; least *= 10)
        length++;

    char *at = start;
    for (; length < width; length++)
        *at++ = fill;
    buffer->length += (size_t)(store_number(at, number) - start);
}

void tw_buffer_add_hex(struct tw_buffer *buffer, uint64_t number)
{
    size_t length = (size_t)(67 - __builtin_clzll(number | 1)) / 4;
    char *start = tw_buffer_reserve(buffer, length);

    if (!start)
        return;
    buffer->length += length;
    for (; length > 0; number >>= 4)
        start[--length] = hex_digits[number & 15];
}

void tw_buffer_add_real(struct tw_buffer *buffer, double number)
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

    tw_buffer_add(buffer, text, whole);
    if (!*rest) {
        rest = ".0";
    } else if (!strchr("ein", *rest)) {
        tw_buffer_add_char(buffer, '.');
        rest += strcspn(rest, "0123456789");
    }
    tw_buffer_add_string(buffer, rest);
}

void tw_buffer_add_hex_bytes(struct tw_buffer *buffer, const void *data, size_t length)
{
    const unsigned char *bytes = data;
    char *at = tw_buffer_reserve(buffer, length * 2);

    if (!at)
        return;
    buffer->length += length * 2;
    for (size_t i = 0; i < length; i++) {
        *at++ = hex_digits[bytes[i] >> 4];
        *at++ = hex_digits[bytes[i] & 15];
    }
}

void tw_buffer_printf(struct tw_buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    tw_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void tw_buffer_vprintf(struct tw_buffer *buffer, const char *format, va_list list)
{
    size_t want = 64;

    for (char *end; (end = tw_buffer_reserve(buffer, want));) {
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;

        va_copy(arguments, list);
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

const char *tw_buffer_string(struct tw_buffer *buffer)
{
    char *end = tw_buffer_reserve(buffer, 1);

    if (!end || buffer->failed)
        return "";
    *end = '\0';
    return buffer->data;
}
