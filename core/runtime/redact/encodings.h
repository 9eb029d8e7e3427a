/* The forms in which programs pass a secret on. */
#ifndef TW_ENCODINGS_H
#define TW_ENCODINGS_H

#include "runtime/redact/slice.h"

#include <tracewire/sdk/base/buffer.h>

/* Each adds form number `form`, from 0, of the value. After the last it returns false. */

/* With escapes added or removed, as for a URL, JSON or a shell. A form may be the value itself. */
bool encode_escaped(struct tw_buffer *out, struct slice value, size_t form);

/* In hexadecimal, or the part of its base64 that does not depend on the bytes around it. */
bool encode_wholly(struct tw_buffer *out, struct slice value, size_t form);

/* Adds what a value in base64 stands for, if that is printable text. */
bool decode_printable(struct tw_buffer *out, struct slice value);

#endif
