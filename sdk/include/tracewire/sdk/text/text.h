/* Traced bytes as text that a terminal or a shell cannot mistake for anything else. */
#ifndef TRACEWIRE_SDK_TEXT_H
#define TRACEWIRE_SDK_TEXT_H

#include <tracewire/sdk/base/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Decodes the first UTF-8 character into `code`, and returns its length, or 0 if it is invalid. */
size_t tw_text_decode(const char *data, size_t length, uint32_t *code);

/* Whether all the bytes are valid UTF-8. */
bool tw_text_is_utf8(const char *data, size_t length);

/* Whether a character could steer a terminal, break a line or reorder the text around it. */
bool tw_text_is_control(uint32_t code);

/* The number of characters, each invalid byte being one. Wide characters count once too. */
size_t tw_text_width(const char *data, size_t length);

/* Adds the bytes for people to read, with controls and invalid UTF-8 as \n, \t, \r, \e or \xff. */
void tw_text_escape(struct tw_buffer *out, const char *data, size_t length);

/*
 * Adds the bytes as one bash word, which is safe on a terminal too: bare if it can be, or else as
 * '...', or as $'...' if anything needs an escape. No shell word can hold a NUL.
 */
void tw_text_quote(struct tw_buffer *out, const char *data, size_t length);

#ifdef __cplusplus
}
#endif

#endif
