/* How a message lies in memory. It holds no pointer, so it can be copied or spilled as it is. */
#ifndef TW_LAYOUT_H
#define TW_LAYOUT_H

#include <tracewire/message.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#define ALIGN8(size) (((size) + 7) & ~(size_t)7)

/*
 * A value is this head, its key, its content and its reason, the last two aligned to 8. The content
 * of a list or map is its items and then END_MARK zero bytes, which read as a size of 0.
 */
struct tw_value {
    uint32_t size;   /* of all that: the distance to the next item */
    uint32_t length; /* bytes, or items */
    uint16_t key_length;
    uint16_t reason_size; /* with its padding; 0 for none */
    uint8_t type;
    uint8_t state;
    char key[];
};

#define END_MARK               8
#define VALUE_HEAD(key_length) ALIGN8(offsetof(struct tw_value, key) + (key_length) + 1)

/* Follows the bytes of a redacted value: its text, a NUL, its variables and a NUL. */
struct redacted_text {
    uint32_t length;
    char text[];
};

static inline const char *value_content(const struct tw_value *value)
{
    return (const char *)value + VALUE_HEAD(value->key_length);
}

/* The item that starts there, or NULL if an end mark does. */
static inline const struct tw_value *value_at_place(const char *place)
{
    uint32_t size;

    memcpy(&size, place, sizeof(size));
    return size ? (const struct tw_value *)place : NULL;
}

/* These take only a list or map, and only an item. */
static inline const struct tw_value *value_first(const struct tw_value *value)
{
    return value_at_place(value_content(value));
}

static inline const struct tw_value *value_next(const struct tw_value *item)
{
    return value_at_place((const char *)item + item->size);
}

/* NULL unless the value is bytes that have one. */
static inline const struct redacted_text *value_redacted_text(const struct tw_value *value)
{
    size_t offset = VALUE_HEAD(value->key_length) + ALIGN8((size_t)value->length + 1);

    if (value->type != TW_TYPE_BYTES || offset + value->reason_size == value->size)
        return NULL;
    return (const struct redacted_text *)((const char *)value + offset);
}

/* A message is this envelope, its kind, the map of fields, an end mark and the settled ids. */
struct tw_message {
    atomic_uint references;
    uint32_t size;
    uint64_t id;
    uint64_t recorded_id;
    uint64_t parent_id;
    int64_t time_ns;
    union {
        uint64_t skipped;  /* in the channel: how many events its source left out before it */
        int64_t origin_ns; /* after that: when the trace began, on its source's clock */
    };
    int32_t pid;
    uint32_t source;
    uint32_t input;
    uint32_t id_count;
    uint32_t fields_offset;
    uint16_t slab_offset; /* 0 if it has an allocation of its own */
    uint8_t message_class;
    uint8_t link;
    bool has_time;
    bool has_pid;
    bool recorded;
    char kind[];
};

/* A recording may hold any times, so the difference wraps around rather than overflow. */
static inline int64_t time_since(int64_t origin_ns, int64_t time_ns)
{
    return (int64_t)((uint64_t)time_ns - (uint64_t)origin_ns);
}

uint64_t *message_ids(struct tw_message *message);

/* Replaces the settled ids of an unshared message, which may move. Returns 0 or -ENOMEM. */
int message_set_ids(struct tw_message **message, const uint64_t *ids, size_t count);

/* Adds a copy of a value under its own key, as deep as it stood in its own message. */
void build_copy_at_same_depth(struct tw_builder *builder, const struct tw_value *value);

/* Begins a copy of a message that lacks the fields in `keys`, which ends in NULL. */
void build_copy_without(struct tw_builder *builder, const struct tw_message *model,
                        const char *const *keys);

/* Begins a message of the same source as another that has been delivered. */
void build_begin_beside(struct tw_builder *builder, int message_class, const char *kind,
                        const struct tw_message *other);

#endif
