/* Reading a message's envelope, and its lifetime. */
#include "message/slab.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int tw_message_class(const struct tw_message *message)
{
    return message->message_class;
}

const char *tw_message_kind(const struct tw_message *message)
{
    return message->kind;
}

int tw_message_is(const struct tw_message *message, int message_class, const char *kind)
{
    return message->message_class == message_class && message->kind[0] == kind[0] &&
           strcmp(message->kind, kind) == 0;
}

uint64_t tw_message_id(const struct tw_message *message)
{
    return message->id;
}

uint32_t tw_message_source(const struct tw_message *message)
{
    return message->source;
}

uint32_t tw_message_input(const struct tw_message *message)
{
    return message->input;
}

uint64_t tw_message_recorded_id(const struct tw_message *message)
{
    return message->recorded_id ? message->recorded_id : message->id;
}

int tw_message_time(const struct tw_message *message, int64_t *time_ns)
{
    if (!message->has_time)
        return TW_ABSENT;
    *time_ns = message->time_ns;
    return TW_OK;
}

int tw_message_pid(const struct tw_message *message, int32_t *pid)
{
    if (!message->has_pid)
        return TW_ABSENT;
    *pid = message->pid;
    return TW_OK;
}

int tw_message_parent(const struct tw_message *message, uint64_t *id)
{
    if (message->link != TW_LINK_NONE)
        *id = message->parent_id;
    return message->link;
}

static size_t ids_offset(const struct tw_message *message)
{
    return message->size - message->id_count * sizeof(uint64_t);
}

uint64_t *message_ids(struct tw_message *message)
{
    return (uint64_t *)((char *)message + ids_offset(message));
}

const uint64_t *tw_message_ids(const struct tw_message *message, size_t *count)
{
    *count = message->id_count;
    return (const uint64_t *)((const char *)message + ids_offset(message));
}

int message_set_ids(struct tw_message **message, const uint64_t *ids, size_t count)
{
    size_t offset = ids_offset(*message);
    struct tw_message *grown;

    if (count > (UINT32_MAX - offset) / sizeof(*ids))
        return -ENOMEM;
    grown = malloc(offset + count * sizeof(*ids));
    if (!grown)
        return -ENOMEM;
    memcpy(grown, *message, offset);
    grown->slab_offset = 0;
    if (count)
        memcpy((char *)grown + offset, ids, count * sizeof(*ids));
    grown->size = offset + count * sizeof(*ids);
    grown->id_count = count;
    message_free(*message);
    *message = grown;
    return 0;
}

const struct tw_value *tw_message_fields(const struct tw_message *message)
{
    return (const struct tw_value *)((const char *)message + message->fields_offset);
}

const struct tw_value *tw_message_get(const struct tw_message *message, const char *key)
{
    return tw_value_get(tw_message_fields(message), key);
}

const struct tw_message *tw_message_ref(const struct tw_message *message)
{
    atomic_fetch_add_explicit(&((struct tw_message *)message)->references, 1, memory_order_relaxed);
    return message;
}

void tw_message_unref(const struct tw_message *message)
{
    struct tw_message *owned = (struct tw_message *)message;

    if (!owned)
        return;
    /* The only owner needs no locked instruction, and that is the usual case. */
    if (atomic_load_explicit(&owned->references, memory_order_acquire) == 1 ||
        atomic_fetch_sub_explicit(&owned->references, 1, memory_order_acq_rel) == 1)
        message_free(owned);
}
