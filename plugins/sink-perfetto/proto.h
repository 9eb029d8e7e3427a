/* Protobuf's wire format, added to a buffer. */
#ifndef PERFETTO_PROTO_H
#define PERFETTO_PROTO_H

#include <tracewire/sdk/base/buffer.h>

/* Any varint field. A negative int32 or int64 is passed sign-extended. */
void proto_add_number(struct tw_buffer *out, uint32_t field, uint64_t number);
void proto_add_double(struct tw_buffer *out, uint32_t field, double number);
void proto_add_bytes(struct tw_buffer *out, uint32_t field, const void *data, size_t length);

/* A string field, which must be UTF-8: other bytes, and controls, are escaped. */
void proto_add_text(struct tw_buffer *out, uint32_t field, const char *data, size_t length);

/* A nested message holds what is added until close is given the mark that open returned. */
size_t proto_open(struct tw_buffer *out, uint32_t field);
void proto_close(struct tw_buffer *out, size_t mark);

#endif
