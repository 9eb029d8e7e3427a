/* Traced bytes as text that a terminal or a shell cannot mistake for anything else. */
#ifndef TRACEWIRE_SDK_TEXT_H
#define TRACEWIRE_SDK_TEXT_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/utf8.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether a character could steer a terminal, break a line or reorder the text around it. */
bool tw_text_is_control(uint32_t code);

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
