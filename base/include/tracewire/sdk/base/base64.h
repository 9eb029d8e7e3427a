/* Base64, with the usual alphabet and padding. */
#ifndef TRACEWIRE_SDK_BASE64_H
#define TRACEWIRE_SDK_BASE64_H

#include <tracewire/sdk/base/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

void tw_base64_encode(struct tw_buffer *out, const void *data, size_t length);

/* Adds the bytes that the text stands for. It skips white space. -EINVAL if it is not base64. */
int tw_base64_decode(struct tw_buffer *out, const char *text, size_t length);

#ifdef __cplusplus
}
#endif

#endif
