#include "reply.h"

#include "schema.h"

#include <string.h>

struct bytes {
    const char *at, *end;
};

struct field {
    uint64_t number;
    uint64_t integer;     /* 0 unless it is a varint */
    struct bytes content; /* empty unless it has a length */
};

static bool read_varint(struct bytes *bytes, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
        *number |= (uint64_t)(*bytes->at & 0x7f) << shift;
        if (!(*bytes->at++ & 0x80))
            return true;
    }
    return false;
}

/* Whether there is another whole field. */
static bool next_field(struct bytes *bytes, struct field *field)
{
    enum { VARINT = 0, FIXED64 = 1, WITH_LENGTH = 2, FIXED32 = 5 };
    uint64_t tag, length;

    if (!read_varint(bytes, &tag))
        return false;
    *field = (struct field){tag >> 3, 0, {bytes->at, bytes->at}};
    if ((tag & 7) == VARINT)
        return read_varint(bytes, &field->integer);
    if ((tag & 7) == FIXED64 || (tag & 7) == FIXED32)
        length = (tag & 7) == FIXED64 ? 8 : 4;
    else if ((tag & 7) != WITH_LENGTH || !read_varint(bytes, &length))
        return false;
    if (length > (size_t)(bytes->end - bytes->at))
        return false;
    if ((tag & 7) == WITH_LENGTH)
        field->content = (struct bytes){bytes->at, bytes->at + length};
    bytes->at += length;
    return true;
}

static void keep_message(struct reply *reply, struct bytes text)
{
    size_t length = text.end - text.at;

    if (length >= sizeof(reply->message))
        length = sizeof(reply->message) - 1;
    *(char *)mempcpy(reply->message, text.at, length) = '\0';
}

void reply_init(struct reply *reply, const char *body, size_t length, bool is_success)
{
    struct bytes bytes = {body, body + length};
    struct field outer, inner;

    *reply = (struct reply){0};
    while (next_field(&bytes, &outer)) {
        if (!is_success && outer.number == FAILURE_MESSAGE)
            keep_message(reply, outer.content);
        while (is_success && outer.number == REPLY_PARTIAL_SUCCESS &&
               next_field(&outer.content, &inner)) {
            if (inner.number == PARTIAL_REJECTED && inner.integer <= INT64_MAX)
                reply->rejected = inner.integer;
            else if (inner.number == PARTIAL_MESSAGE)
                keep_message(reply, inner.content);
        }
    }
}
