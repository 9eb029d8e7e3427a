/* Writes protobuf's wire format into a buffer. Each call adds one field, given by its number. */
#ifndef TRACEWIRE_SDK_PROTOBUF_H
#define TRACEWIRE_SDK_PROTOBUF_H

#include <tracewire/sdk/base/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds a varint: an integer, a bool or an enum. Pass a negative int32 or int64 sign-extended. */
void tw_proto_add_number(struct tw_buffer *out, uint32_t field, uint64_t number);

void tw_proto_add_fixed64(struct tw_buffer *out, uint32_t field, uint64_t number);
void tw_proto_add_double(struct tw_buffer *out, uint32_t field, double number);
void tw_proto_add_bytes(struct tw_buffer *out, uint32_t field, const void *data, size_t length);

/* Adds a string. Protobuf demands UTF-8, so other bytes, and control characters, are escaped. */
void tw_proto_add_text(struct tw_buffer *out, uint32_t field, const char *data, size_t length);

/* Open and close a nested message, which holds what is added in between. Open returns the mark. */
size_t tw_proto_open(struct tw_buffer *out, uint32_t field);
void tw_proto_close(struct tw_buffer *out, size_t mark);

#ifdef __cplusplus
}
#endif

#endif
