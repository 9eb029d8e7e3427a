/* Copies and checks bytes eight at a time. Nearly every string in a trace is short and plain. */
#ifndef TRACEWIRE_SDK_SCAN_H
#define TRACEWIRE_SDK_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_SCAN_ONES 0x0101010101010101U

/* A test's result has the high bit of some byte set if, and only if, it finds what it looks for. */
typedef uint64_t tw_scan_test(uint64_t word);

/* Finds a byte that is not printable ASCII. */
static inline uint64_t tw_scan_unprintable(uint64_t word)
{
    return word | (word - TW_SCAN_ONES * ' ') | (word + TW_SCAN_ONES);
}

/* Finds that byte, but also most bytes above 0x7f, so combine it with tw_scan_unprintable. */
static inline uint64_t tw_scan_byte(uint64_t word, unsigned char byte)
{
    return (word ^ TW_SCAN_ONES * byte) - TW_SCAN_ONES;
}

/* Copies the bytes, and returns whether the test found nothing. The words that it reads overlap. */
__attribute__((always_inline)) static inline bool tw_scan_copy(char *to, const char *from,
                                                               size_t length, tw_scan_test *test)
{
    uint64_t word, found = 0;
    uint32_t head, tail;

    if (length >= sizeof(word)) {
        for (size_t at = 0; at < length - sizeof(word); at += sizeof(word)) {
            memcpy(&word, from + at, sizeof(word));
            memcpy(to + at, &word, sizeof(word));
            found |= test(word);
        }
        memcpy(&word, from + length - sizeof(word), sizeof(word));
        memcpy(to + length - sizeof(word), &word, sizeof(word));
    } else if (length >= sizeof(head)) {
        memcpy(&head, from, sizeof(head));
        memcpy(&tail, from + length - sizeof(tail), sizeof(tail));
        memcpy(to, &head, sizeof(head));
        memcpy(to + length - sizeof(tail), &tail, sizeof(tail));
        word = (uint64_t)head << 32 | tail;
    } else if (length > 0) {
        word = (unsigned char)(to[0] = from[0]) * (TW_SCAN_ONES << 16) |
               (uint64_t)(unsigned char)(to[length / 2] = from[length / 2]) << 8 |
               (unsigned char)(to[length - 1] = from[length - 1]);
    } else {
        return true;
    }
    return !((found | test(word)) & TW_SCAN_ONES * 0x80);
}

#ifdef __cplusplus
}
#endif

#endif
