#include "record_builder.h"

#include "value_builder.h"

#include <tracewire/sdk/text/record.h>

#include <tracewire/names.h>

#include <errno.h>

/* The functions that return a string return what is wrong with the record, or NULL. */

static const char *begin_message(struct tw_builder *builder, const json_t *record,
                                 int *message_class)
{
    const char *kind = value_read_name(json_object_get(record, "type"));

    if (!json_is_object(record))
        return "it is not an object";
    if (!kind || !*kind)
        return "it has no \"type\"";

    if (strcmp(kind, "event") == 0) {
        *message_class = TW_CLASS_EVENT;
        kind = value_read_name(json_object_get(record, "kind"));
    } else if (strcmp(kind, "state") == 0) {
        *message_class = TW_CLASS_STATE;
        kind = value_read_name(json_object_get(record, "update"));
    } else {
        *message_class = strcmp(kind, TW_FATAL) == 0 ? TW_CLASS_FATAL : TW_CLASS_STREAM;
    }
    if (!kind || !*kind)
        return *message_class == TW_CLASS_EVENT ? "it has no \"kind\"" : "it has no \"update\"";
    tw_build_begin(builder, *message_class, kind);
    return NULL;
}

/* A member, or NULL if it is absent or null, which is what jq gives for an absent one. */
static const json_t *member_of(const json_t *record, const char *key)
{
    const json_t *member = json_object_get(record, key);

    return json_is_null(member) ? NULL : member;
}

static bool read_in_range(const json_t *json, int64_t least, int64_t most, int64_t *number)
{
    return value_read_int(json, number) && *number >= least && *number <= most;
}

static const char *build_place(struct tw_builder *builder, const json_t *record)
{
    const json_t *time = member_of(record, "time_ns"), *pid = member_of(record, "pid");
    int64_t number;

    if (time && !value_read_int(time, &number))
        return "its \"time_ns\" is not an integer";
    if (time)
        tw_build_time(builder, number);
    if (pid && !read_in_range(pid, INT32_MIN, INT32_MAX, &number))
        return "its \"pid\" is not a process id";
    if (pid)
        tw_build_pid(builder, (int32_t)number);
    return NULL;
}

static uint64_t renumber(struct numbering *numbering, int64_t recorded)
{
    uint64_t id = recorded ? numbering->id_base + (uint64_t)recorded : 0;

    if (id > numbering->last_id)
        numbering->last_id = id;
    return id;
}

/* A link of an unknown kind, or to an event that is not earlier, is dropped rather than guessed. */
static void build_parent(struct tw_builder *builder, struct numbering *numbering,
                         const json_t *parent, int64_t own_id)
{
    const char *link = value_read_name(json_object_get(parent, "link"));
    int64_t id;

    if (!link || !read_in_range(json_object_get(parent, "id"), 1, own_id - 1, &id))
        return;
    if (strcmp(link, "spawn") == 0)
        tw_build_parent(builder, TW_LINK_SPAWN, renumber(numbering, id));
    else if (strcmp(link, "become") == 0)
        tw_build_parent(builder, TW_LINK_BECOME, renumber(numbering, id));
}

static const char *build_settled(struct tw_builder *builder, struct numbering *numbering,
                                 const json_t *ids)
{
    int64_t id;

    if (ids && !json_is_array(ids))
        return "its \"ids\" is not a list";
    for (size_t i = 0; i < json_array_size(ids); i++) {
        if (!read_in_range(json_array_get(ids, i), 1, INT64_MAX, &id))
            return "its \"ids\" holds something other than an event's id";
        tw_build_settles(builder, renumber(numbering, id));
    }
    return NULL;
}

static const char *build_identity(struct tw_builder *builder, struct numbering *numbering,
                                  const json_t *record, int message_class)
{
    const json_t *source = member_of(record, "source");
    const json_t *id = message_class == TW_CLASS_EVENT ? member_of(record, "id") : NULL;
    int64_t source_number = 0, id_number = 0;

    if (source && !read_in_range(source, 0, UINT32_MAX - numbering->source_base, &source_number))
        return "its \"source\" is not a source's number";
    if (id && !read_in_range(id, 1, INT64_MAX, &id_number))
        return "its \"id\" is not an integer from 1 up";
    source_number += numbering->source_base;
    if (source_number > numbering->last_source)
        numbering->last_source = (uint32_t)source_number;
    tw_build_recorded(builder, (uint32_t)source_number, renumber(numbering, id_number));
    if (message_class == TW_CLASS_EVENT)
        build_parent(builder, numbering, member_of(record, "parent"), id_number);
    return message_class == TW_CLASS_STATE
               ? build_settled(builder, numbering, member_of(record, "ids"))
               : NULL;
}

static bool build_fields(struct tw_builder *builder, struct numbering *numbering, json_t *record,
                         int message_class)
{
    for (void *at = json_object_iter(record); at; at = json_object_iter_next(record, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        size_t length = strlen(key);
        int64_t number;

        if (tw_record_key_is_envelope(message_class, key, length))
            continue;
        if (tw_record_key_is_time(key, length) && value_read_int(value, &number))
            tw_build_int(builder, key, number);
        else if (numbering->id_base && strcmp(key, "by") == 0 &&
                 read_in_range(value, 1, INT64_MAX, &number))
            tw_build_uint(builder, key, renumber(numbering, number));
        else if (!value_build_member(builder, key, value))
            return false;
    }
    return true;
}

int record_build(struct tw_builder *builder, struct numbering *numbering, json_t *record,
                 struct tw_message **message, const char **problem)
{
    int message_class = 0;

    if ((*problem = begin_message(builder, record, &message_class)) ||
        (*problem = build_place(builder, record)) ||
        (*problem = build_identity(builder, numbering, record, message_class)))
        return -EINVAL;
    if (!build_fields(builder, numbering, record, message_class))
        return -ENOMEM;
    *message = tw_build_finish(builder);
    if (*message)
        return 0;
    *problem = "no message can hold it";
    return -errno;
}
