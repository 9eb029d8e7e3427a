/* Traced bytes as text that a terminal or a shell cannot mistake for anything else. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "common/buffer.h"

/* The length of the UTF-8 character at the start, whose number goes in `code`; 0 if it is invalid.
 */
size_t text_decode(const char *data, size_t length, uint32_t *code);

bool text_is_utf8(const char *data, size_t length);

/* Whether a character could steer a terminal, break a line or reorder the text around it. */
bool text_is_control(uint32_t code);

/* The number of characters, each invalid byte being one. Wide characters count once too. */
size_t text_width(const char *data, size_t length);

/* Adds the bytes for people to read, with controls and invalid UTF-8 as \n, \t, \r, \e or \xff. */
void text_escape(struct buffer *out, const char *data, size_t length);

/*
 * Adds the bytes as one bash word, which is safe on a terminal too: bare if it can be, or else as
 * '...', or as $'...' if anything needs an escape. No shell word can hold a NUL.
 */
void text_quote(struct buffer *out, const char *data, size_t length);

#endif
