#include <tracewire/sdk/text/protobuf.h>

#include <tracewire/sdk/text/text.h>

#include <endian.h>

#define WIRE_VARINT  0
#define WIRE_FIXED64 1
#define WIRE_LENGTH  2

#define VARINT_MAX 10

static size_t encode_varint(char *at, uint64_t number)
{
    size_t length = 0;

    for (; number >= 0x80; number >>= 7)
        at[length++] = (char)(number | 0x80);
    at[length++] = (char)number;
    return length;
}

static void add_varint(struct tw_buffer *out, uint64_t number)
{
    char *end = tw_buffer_reserve(out, VARINT_MAX);

    if (end)
        out->length += encode_varint(end, number);
}

void tw_proto_add_number(struct tw_buffer *out, uint32_t field, uint64_t number)
{
    add_varint(out, field << 3 | WIRE_VARINT);
    add_varint(out, number);
}

void tw_proto_add_fixed64(struct tw_buffer *out, uint32_t field, uint64_t number)
{
    number = htole64(number);
    add_varint(out, field << 3 | WIRE_FIXED64);
    tw_buffer_add(out, &number, sizeof(number));
}

void tw_proto_add_double(struct tw_buffer *out, uint32_t field, double number)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof(bits));
    tw_proto_add_fixed64(out, field, bits);
}

void tw_proto_add_bytes(struct tw_buffer *out, uint32_t field, const void *data, size_t length)
{
    add_varint(out, field << 3 | WIRE_LENGTH);
    add_varint(out, length);
    tw_buffer_add(out, data, length);
}

void tw_proto_add_text(struct tw_buffer *out, uint32_t field, const char *data, size_t length)
{
    size_t mark = tw_proto_open(out, field);

    tw_text_escape(out, data, length);
    tw_proto_close(out, mark);
}

size_t tw_proto_open(struct tw_buffer *out, uint32_t field)
{
    /* One byte holds most lengths; close makes room for a longer one. */
    add_varint(out, field << 3 | WIRE_LENGTH);
    add_varint(out, 0);
    return out->length;
}

void tw_proto_close(struct tw_buffer *out, size_t mark)
{
    size_t length = out->length - mark;
    char prefix[VARINT_MAX];
    size_t extra = encode_varint(prefix, length) - 1;

    if (out->failed)
        return;
    if (extra == 0) {
        out->data[mark - 1] = prefix[0];
    } else if (tw_buffer_reserve(out, extra)) {
        memmove(out->data + mark + extra, out->data + mark, length);
        memcpy(out->data + mark - 1, prefix, extra + 1);
        out->length += extra;
    }
}
