/* Bytes as UTF-8 text: its characters, its width on a terminal, and where to cut it. */
#ifndef TRACEWIRE_SDK_UTF8_H
#define TRACEWIRE_SDK_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Decodes the first character into `code`, and returns its length, or 0 if it is invalid. */
size_t tw_text_decode(const char *data, size_t length, uint32_t *code);

/* Whether all the bytes are valid UTF-8. */
bool tw_text_is_utf8(const char *data, size_t length);

/* The length of the byte order mark that the bytes start with, or 0. */
size_t tw_text_bom_length(const char *data, size_t length);

/* The longest start that has at most `limit` bytes and does not end within a character. */
size_t tw_text_cut(const char *data, size_t length, size_t limit);

/* The columns that a character takes on a terminal, in any locale: 0, 1 or 2. */
size_t tw_text_character_width(uint32_t code);

/* The columns that the bytes take, an invalid byte counting as one. */
size_t tw_text_width(const char *data, size_t length);

/* How many of the bytes fit in `limit` columns. `width` gets the columns that they take. */
size_t tw_text_fit(const char *data, size_t length, size_t limit, size_t *width);

#ifdef __cplusplus
}
#endif

#endif
