/* Building messages in a scratch buffer, which finish copies into one allocation. */
#include "message/slab.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_MESSAGE_SIZE ((size_t)INT32_MAX)
#define MAX_REASON       4095
/* A scratch buffer that one huge message made larger than this is given back. */
#define KEPT_CAPACITY ((size_t)1 << 20)

struct tw_builder {
    char *data;
    size_t size;
    size_t capacity;
    int error; /* an errno; EINVAL while no message is begun */
    int depth;
    size_t open[TW_MAX_DEPTH]; /* offsets of the open lists and maps */
    size_t last;               /* offset of the value that tw_build_mark would mark, or 0 */
    TW_ARRAY(uint64_t) ids;
    struct slab_cutter cutter;
};

struct tw_builder *tw_builder_create(void)
{
    struct tw_builder *builder = calloc(1, sizeof(*builder));

    if (builder)
        builder->error = EINVAL;
    return builder;
}

void tw_builder_destroy(struct tw_builder *builder)
{
    if (!builder)
        return;
    free(builder->data);
    free(builder->ids.items);
    slab_cutter_finish(&builder->cutter);
    free(builder);
}

static void *fail(struct tw_builder *builder, int error)
{
    if (!builder->error)
        builder->error = error;
    return NULL;
}

static __attribute__((noinline)) void *grow(struct tw_builder *builder, size_t extra)
{
    size_t capacity = builder->capacity ? builder->capacity : 4096;
    char *data;

    if (extra > MAX_MESSAGE_SIZE - builder->size)
        return fail(builder, E2BIG);
    while (capacity < builder->size + extra)
        capacity *= 2;
    if (capacity > MAX_MESSAGE_SIZE)
        capacity = MAX_MESSAGE_SIZE;
    data = realloc(builder->data, capacity);
    if (!data)
        return fail(builder, ENOMEM);
    builder->data = data;
    builder->capacity = capacity;
    return data;
}

/* Appends `size` bytes, a multiple of 8, of which the last 8 are zeroed to serve as padding. */
static inline void *append(struct tw_builder *builder, size_t size)
{
    char *place;

    if (builder->error || (size > builder->capacity - builder->size && !grow(builder, size)))
        return NULL;
    place = builder->data + builder->size;
    builder->size += size;
    memset(place + size - 8, 0, 8);
    return place;
}

static struct tw_value *value_at(const struct tw_builder *builder, size_t offset)
{
    return (struct tw_value *)(builder->data + offset);
}

static struct tw_message *envelope_of(const struct tw_builder *builder)
{
    return builder->error ? NULL : (struct tw_message *)builder->data;
}

/* Keys and most values are so short that calling memcpy costs more than copying them. */
static inline void copy_bytes(char *to, const char *from, size_t length)
{
    if (length > 16) {
        memcpy(to, from, length);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length > 0) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

/* Adds a value to the open list or map, and returns the place for its content. */
static inline __attribute__((always_inline)) char *
add_value(struct tw_builder *builder, const char *key, int type, size_t length, size_t content_size)
{
    struct tw_value *value, *parent;
    size_t key_length = 0, head;

    if (builder->error)
        return NULL;
    parent = value_at(builder, builder->open[builder->depth - 1]);
    parent->length++;
    if (parent->type != TW_TYPE_MAP)
        key = "";
    else if (!key)
        return fail(builder, EINVAL);
    else
        key_length = strlen(key);
    if (key_length > UINT16_MAX || length > MAX_MESSAGE_SIZE)
        return fail(builder, E2BIG);

    head = VALUE_HEAD(key_length);
    builder->last = builder->size;
    value = append(builder, head + content_size);
    if (!value)
        return NULL;
    memset((char *)value + head - 8, 0, 8);
    value->size = head + content_size;
    value->length = length;
    value->key_length = key_length;
    value->reason_size = 0;
    value->type = type;
    value->state = TW_OK;
    copy_bytes(value->key, key, key_length);
    return (char *)value + head;
}

void tw_build_begin(struct tw_builder *builder, int message_class, const char *kind)
{
    size_t kind_length = strlen(kind);
    size_t fields_offset = ALIGN8(offsetof(struct tw_message, kind) + kind_length + 1);
    struct tw_message *message;
    struct tw_value *fields;

    builder->size = builder->last = builder->ids.count = 0;
    builder->error = message_class > 0 && message_class <= UINT8_MAX ? 0 : EINVAL;
    message = append(builder, fields_offset + VALUE_HEAD(0));
    if (!message)
        return;
    memset(message, 0, fields_offset + VALUE_HEAD(0));
    message->message_class = message_class;
    message->fields_offset = fields_offset;
    memcpy(message->kind, kind, kind_length + 1);
    fields = value_at(builder, fields_offset);
    fields->type = TW_TYPE_MAP;
    builder->open[0] = fields_offset;
    builder->depth = 1;
}

void tw_build_begin_from(struct tw_builder *builder, const struct tw_message *model)
{
    size_t count;
    const uint64_t *ids = tw_message_ids(model, &count);

    tw_build_begin(builder, model->message_class, model->kind);
    if (!builder->error)
        memcpy(builder->data + offsetof(struct tw_message, id),
               (const char *)model + offsetof(struct tw_message, id),
               offsetof(struct tw_message, kind) - offsetof(struct tw_message, id));
    for (size_t i = 0; i < count; i++)
        tw_build_settles(builder, ids[i]);
}

void build_copy_without(struct tw_builder *builder, const struct tw_message *model,
                        const char *const *keys)
{
    tw_build_begin_from(builder, model);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(model)); field;
         field = tw_value_next(field)) {
        const char *const *key = keys;

        while (*key && strcmp(*key, field->key) != 0)
            key++;
        if (!*key)
            build_copy_at_same_depth(builder, field);
    }
}

void build_begin_beside(struct tw_builder *builder, int message_class, const char *kind,
                        const struct tw_message *other)
{
    struct tw_message *message;

    tw_build_begin(builder, message_class, kind);
    message = envelope_of(builder);
    if (message) {
        message->source = other->source;
        message->input = other->input;
        message->origin_ns = other->origin_ns;
    }
}

void tw_build_time(struct tw_builder *builder, int64_t time_ns)
{
    struct tw_message *message = envelope_of(builder);

    if (message) {
        message->has_time = true;
        message->time_ns = time_ns;
    }
}

void tw_build_pid(struct tw_builder *builder, int32_t pid)
{
    struct tw_message *message = envelope_of(builder);

    if (message) {
        message->has_pid = true;
        message->pid = pid;
    }
}

void tw_build_recorded(struct tw_builder *builder, uint32_t source, uint64_t id)
{
    struct tw_message *message = envelope_of(builder);

    if (message) {
        message->recorded = true;
        message->source = source;
        message->id = message->recorded_id = id;
    }
}

void tw_build_parent(struct tw_builder *builder, int link, uint64_t id)
{
    struct tw_message *message = envelope_of(builder);

    if (link < TW_LINK_NONE || link > TW_LINK_BECOME) {
        fail(builder, EINVAL);
    } else if (message) {
        message->link = link;
        message->parent_id = id;
    }
}

void tw_build_settles(struct tw_builder *builder, uint64_t id)
{
    if (TW_ARRAY_ADD(&builder->ids, id) < 0)
        fail(builder, ENOMEM);
}

void tw_build_null(struct tw_builder *builder, const char *key)
{
    add_value(builder, key, TW_TYPE_NULL, 0, 0);
}

void tw_build_bool(struct tw_builder *builder, const char *key, int value)
{
    add_value(builder, key, TW_TYPE_BOOL, value != 0, 0);
}

static inline void add_word(struct tw_builder *builder, const char *key, int type, const void *word)
{
    char *content = add_value(builder, key, type, 0, sizeof(uint64_t));

    if (content)
        memcpy(content, word, sizeof(uint64_t));
}

void tw_build_int(struct tw_builder *builder, const char *key, int64_t value)
{
    add_word(builder, key, TW_TYPE_INT, &value);
}

void tw_build_uint(struct tw_builder *builder, const char *key, uint64_t value)
{
    add_word(builder, key, value > INT64_MAX ? TW_TYPE_UINT : TW_TYPE_INT, &value);
}

void tw_build_real(struct tw_builder *builder, const char *key, double value)
{
    add_word(builder, key, TW_TYPE_REAL, &value);
}

void tw_build_bytes(struct tw_builder *builder, const char *key, const void *data, size_t length)
{
    char *content = add_value(builder, key, TW_TYPE_BYTES, length, ALIGN8(length + 1));

    if (content)
        copy_bytes(content, data, length);
}

void tw_build_string(struct tw_builder *builder, const char *key, const char *string)
{
    if (string)
        tw_build_bytes(builder, key, string, strlen(string));
    else
        fail(builder, EINVAL);
}

/* Extends the last value, which has no reason yet, and returns the place for its text. */
static char *add_redacted_text(struct tw_builder *builder, size_t length, const char *variables)
{
    size_t size = ALIGN8(sizeof(struct redacted_text) + length + strlen(variables) + 2);
    struct redacted_text *redacted = append(builder, size);

    if (!redacted)
        return NULL;
    redacted->length = length;
    redacted->text[length] = '\0';
    memcpy(redacted->text + length + 1, variables, strlen(variables) + 1);
    value_at(builder, builder->last)->size = builder->size - builder->last;
    value_at(builder, builder->last)->state = TW_REDACTED;
    return redacted->text;
}

void tw_build_redacted(struct tw_builder *builder, const char *key, const char *text, size_t length,
                       const char *variables)
{
    const char *mark = memmem(text, length, TW_REDACTED_MARK, strlen(TW_REDACTED_MARK));
    char *place;

    if (!mark) {
        fail(builder, EINVAL);
        return;
    }
    tw_build_bytes(builder, key, text, mark - text);
    place = add_redacted_text(builder, length, variables ? variables : "");
    if (place)
        memcpy(place, text, length);
}

void tw_build_error(struct tw_builder *builder, const char *key, const char *reason)
{
    tw_build_null(builder, key);
    tw_build_mark(builder, TW_ERROR, reason);
}

/* How many levels of lists and maps a value is. */
static int depth_of(const struct tw_value *value)
{
    int deepest = 0;

    if (value->type != TW_TYPE_LIST && value->type != TW_TYPE_MAP)
        return 0;
    for (const struct tw_value *item = tw_value_first(value); item; item = tw_value_next(item)) {
        int depth = depth_of(item);

        if (depth > deepest)
            deepest = depth;
    }
    return deepest + 1;
}

void tw_build_copy(struct tw_builder *builder, const char *key, const struct tw_value *value)
{
    size_t head;
    char *content;

    if (!value)
        return;
    if (builder->depth + depth_of(value) > TW_MAX_DEPTH)
        fail(builder, E2BIG);
    head = VALUE_HEAD(value->key_length);
    content = add_value(builder, key, value->type, value->length, value->size - head);
    if (!content)
        return;
    memcpy(content, (const char *)value + head, value->size - head);
    value_at(builder, builder->last)->state = value->state;
    value_at(builder, builder->last)->reason_size = value->reason_size;
}

void build_copy_at_same_depth(struct tw_builder *builder, const struct tw_value *value)
{
    char *place = append(builder, value->size);

    if (!place)
        return;
    memcpy(place, value, value->size);
    value_at(builder, builder->open[builder->depth - 1])->length++;
    builder->last = place - builder->data;
}

static void open_value(struct tw_builder *builder, const char *key, int type)
{
    if (builder->depth == TW_MAX_DEPTH)
        fail(builder, E2BIG);
    if (!add_value(builder, key, type, 0, 0))
        return;
    builder->open[builder->depth++] = builder->last;
    builder->last = 0;
}

void tw_build_list(struct tw_builder *builder, const char *key)
{
    open_value(builder, key, TW_TYPE_LIST);
}

void tw_build_map(struct tw_builder *builder, const char *key)
{
    open_value(builder, key, TW_TYPE_MAP);
}

static void close_value(struct tw_builder *builder)
{
    if (!append(builder, END_MARK))
        return;
    builder->last = builder->open[--builder->depth];
    value_at(builder, builder->last)->size = builder->size - builder->last;
}

void tw_build_close(struct tw_builder *builder)
{
    if (builder->depth <= 1)
        fail(builder, EINVAL);
    close_value(builder);
}

/* Bytes that are only marked as redacted are all that came before the secret. */
static void end_with_mark(struct tw_builder *builder)
{
    size_t length = value_at(builder, builder->last)->length;
    char *text = add_redacted_text(builder, length + strlen(TW_REDACTED_MARK), "");

    if (text)
        memcpy(mempcpy(text, value_content(value_at(builder, builder->last)), length),
               TW_REDACTED_MARK, sizeof(TW_REDACTED_MARK));
}

void tw_build_mark(struct tw_builder *builder, int state, const char *reason)
{
    size_t length = reason ? strnlen(reason, MAX_REASON) : 0;
    size_t reason_size = length ? ALIGN8(length + 1) : 0;
    struct tw_value *value;

    if (!builder->last || state < TW_OK || state > TW_ABSENT)
        fail(builder, EINVAL);
    if (builder->error)
        return;
    /* The value ends where the buffer does, so its reason can be replaced in place. */
    value = value_at(builder, builder->last);
    builder->size -= value->reason_size;
    if (state == TW_REDACTED && value->type == TW_TYPE_BYTES && !value_redacted_text(value))
        end_with_mark(builder);
    if (length) {
        char *place = append(builder, reason_size);

        if (!place)
            return;
        memcpy(place, reason, length);
    }
    value = value_at(builder, builder->last);
    value->size = builder->size - builder->last;
    value->reason_size = reason_size;
    value->state = state;
}

/* Other kinds are rare, and sinks keep them, which would keep their slabs too. */
static struct tw_message *allocate_copy(struct tw_builder *builder)
{
    struct tw_message *message = (struct tw_message *)builder->data;

    if (builder->size <= SLAB_LARGEST_MESSAGE &&
        (memcmp(message->kind, TW_EVENT_TRACE, sizeof(TW_EVENT_TRACE)) == 0 ||
         memcmp(message->kind, TW_EVENT_FILE, sizeof(TW_EVENT_FILE)) == 0))
        return slab_copy(&builder->cutter, message, builder->size);
    message->slab_offset = 0;
    message = malloc(builder->size);
    return message ? memcpy(message, builder->data, builder->size) : NULL;
}

static struct tw_message *copy_out(struct tw_builder *builder)
{
    struct tw_message *message;

    if (builder->depth != 1)
        fail(builder, EINVAL);
    close_value(builder);
    if (!append(builder, END_MARK))
        return NULL;
    message = allocate_copy(builder);
    if (!message)
        return fail(builder, ENOMEM);
    atomic_init(&message->references, 1);
    message->size = builder->size;
    message->id_count = 0;
    if (builder->ids.count &&
        message_set_ids(&message, builder->ids.items, builder->ids.count) < 0) {
        message_free(message);
        return fail(builder, ENOMEM);
    }
    return message;
}

struct tw_message *tw_build_finish(struct tw_builder *builder)
{
    struct tw_message *message = copy_out(builder);

    if (builder->capacity > KEPT_CAPACITY) {
        free(builder->data);
        builder->data = NULL;
        builder->capacity = 0;
    }
    if (!message)
        errno = builder->error;
    builder->error = EINVAL;
    return message;
}
