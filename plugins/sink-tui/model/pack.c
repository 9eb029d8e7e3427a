/*
 * A value is a run of variable-length numbers: its key's id if it is in a map, its type and state,
 * its reason's id unless the state is TW_OK, and its content. The content of bytes, a list or a map
 * is an id in the pool.
 */
#include "model/pack.h"

#include <string.h>

#define STATE_SHIFT 4

struct packer {
    struct tw_intern *pool;
    struct tw_buffer *out;
    bool failed;
};

static void put_number(struct packer *packer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        tw_buffer_add_char(packer->out, (char)(number | 0x80));
    tw_buffer_add_char(packer->out, (char)number);
}

static uint64_t take_number(const char **at)
{
    uint64_t number = 0;

    for (int shift = 0;; shift += 7) {
        unsigned char byte = *(*at)++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static uint32_t keep(struct packer *packer, const char *data, size_t length)
{
    uint32_t id = packer->out->failed ? 0 : tw_intern_add(packer->pool, data, length);

    packer->failed |= !id;
    return id;
}

/* Moves all that was put since `start` into the pool. */
static uint32_t keep_since(struct packer *packer, size_t start)
{
    size_t length = packer->out->length - start;
    uint32_t id = keep(packer, length ? packer->out->data + start : "", length);

    packer->out->length = start;
    return id;
}

static void put_items(struct packer *packer, const struct tw_value *container);

static uint64_t pack_content(struct packer *packer, const struct tw_value *value, int type)
{
    size_t start = packer->out->length, length = 0;
    const char *data = "";
    uint64_t bits = 0;
    int64_t integer = 0;
    double real = 0;
    int truth = 0;

    switch (type) {
    case TW_TYPE_BOOL:
        tw_value_bool(value, &truth);
        return truth;
    case TW_TYPE_INT:
        tw_value_int(value, &integer);
        return (uint64_t)integer;
    case TW_TYPE_UINT:
        tw_value_uint(value, &bits);
        return bits;
    case TW_TYPE_REAL:
        tw_value_real(value, &real);
        memcpy(&bits, &real, sizeof(bits));
        return bits;
    case TW_TYPE_BYTES:
        if (tw_value_text(value, &data, &length) != TW_REDACTED)
            return keep(packer, data, length);
        tw_buffer_add(packer->out, tw_value_variables(value),
                      strlen(tw_value_variables(value)) + 1);
        tw_buffer_add(packer->out, data, length);
        return keep_since(packer, start);
    case TW_TYPE_LIST:
    case TW_TYPE_MAP:
        put_items(packer, value);
        return keep_since(packer, start);
    default:
        return 0;
    }
}

static void put_items(struct packer *packer, const struct tw_value *container)
{
    bool keyed = tw_value_type(container) == TW_TYPE_MAP;

    for (const struct tw_value *item = tw_value_first(container); item;
         item = tw_value_next(item)) {
        int type = tw_value_type(item), state = tw_value_state(item);
        size_t length;

        if (type > TW_TYPE_MAP)
            continue;
        if (keyed) {
            const char *key = tw_value_key(item, &length);

            put_number(packer, keep(packer, key, length));
        }
        put_number(packer, type | state << STATE_SHIFT);
        if (state != TW_OK)
            put_number(packer, keep(packer, tw_value_reason(item), strlen(tw_value_reason(item))));
        put_number(packer, pack_content(packer, item, type));
    }
}

uint32_t pack_message(struct tw_intern *pool, const struct tw_message *message,
                      struct tw_buffer *scratch)
{
    struct packer packer = {pool, scratch, false};
    const char *kind = tw_message_kind(message);
    uint32_t id;

    tw_buffer_clear(scratch);
    put_number(&packer, keep(&packer, kind, strlen(kind)));
    put_items(&packer, tw_message_fields(message));
    id = keep_since(&packer, 0);
    return packer.failed ? 0 : id;
}

static void build_items(const struct pool *pool, const char *at, const char *end, bool keyed,
                        struct tw_builder *builder);

/* It is kept as the names of its variables, a NUL, and its text. */
static void build_redacted(const struct pool *pool, const char *key, uint64_t content,
                           struct tw_builder *builder)
{
    size_t length;
    const char *variables = pool_get(pool, content, &length);
    size_t skip = strlen(variables) + 1;

    tw_build_redacted(builder, key, variables + skip, length - skip, variables);
}

static void build_content(const struct pool *pool, const char *key, int type, uint64_t content,
                          struct tw_builder *builder)
{
    size_t length = 0;
    const char *data = type >= TW_TYPE_BYTES ? pool_get(pool, content, &length) : "";
    double real;

    switch (type) {
    case TW_TYPE_BOOL:
        tw_build_bool(builder, key, content != 0);
        break;
    case TW_TYPE_INT:
        tw_build_int(builder, key, (int64_t)content);
        break;
    case TW_TYPE_UINT:
        tw_build_uint(builder, key, content);
        break;
    case TW_TYPE_REAL:
        memcpy(&real, &content, sizeof(real));
        tw_build_real(builder, key, real);
        break;
    case TW_TYPE_BYTES:
        tw_build_bytes(builder, key, data, length);
        break;
    case TW_TYPE_LIST:
    case TW_TYPE_MAP:
        (type == TW_TYPE_MAP ? tw_build_map : tw_build_list)(builder, key);
        build_items(pool, data, data + length, type == TW_TYPE_MAP, builder);
        tw_build_close(builder);
        break;
    default:
        tw_build_null(builder, key);
    }
}

static void build_items(const struct pool *pool, const char *at, const char *end, bool keyed,
                        struct tw_builder *builder)
{
    while (at < end) {
        const char *key = keyed ? pool_get(pool, take_number(&at), NULL) : "";
        int tag = (int)take_number(&at);
        int state = tag >> STATE_SHIFT;
        const char *reason = state == TW_OK ? NULL : pool_get(pool, take_number(&at), NULL);

        if (tag == (TW_TYPE_BYTES | TW_REDACTED << STATE_SHIFT))
            build_redacted(pool, key, take_number(&at), builder);
        else
            build_content(pool, key, tag & ((1 << STATE_SHIFT) - 1), take_number(&at), builder);
        if (reason)
            tw_build_mark(builder, state, reason);
    }
}

void unpack_message(const struct pool *pool, uint32_t id, struct tw_builder *builder)
{
    size_t length;
    const char *at = pool_get(pool, id, &length);
    const char *end = at + length;

    tw_build_begin(builder, TW_CLASS_EVENT, pool_get(pool, take_number(&at), NULL));
    build_items(pool, at, end, true, builder);
}
