#include "record_builder.h"

#include "value_builder.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/record.h>

#include <tracewire/names.h>

#include <errno.h>

#define OWN_KINDS                                                                                  \
    "exec new-child file network stderr stdout waiting tracee-spawn tracee-exit trace-event "      \
    "trace-format info warning error exit breakpoint-hit breakpoint-set breakpoint-removed "       \
    "resumed detached terminated source source-end loss start stop heartbeat end"

/* The functions that return a string return what is wrong with the record, or NULL. */

static const char *begin_message(struct tw_builder *builder, const struct token *record,
                                 int *message_class)
{
    const char *kind = value_read_name(token_get(record, "type"));

    if (!token_is(record, TOKEN_OBJECT))
        return "it is not an object";
    if (!kind || !*kind)
        return "it has no \"type\"";

    if (strcmp(kind, "event") == 0) {
        *message_class = TW_CLASS_EVENT;
        kind = value_read_name(token_get(record, "kind"));
    } else if (strcmp(kind, "state") == 0) {
        *message_class = TW_CLASS_STATE;
        kind = value_read_name(token_get(record, "update"));
    } else {
        *message_class = strcmp(kind, TW_FATAL) == 0 ? TW_CLASS_FATAL : TW_CLASS_STREAM;
    }
    if (!kind || !*kind)
        return *message_class == TW_CLASS_EVENT ? "it has no \"kind\"" : "it has no \"update\"";
    tw_build_begin(builder, *message_class, kind);
    return NULL;
}

/* A member, or NULL if it is absent or null, which is what jq gives for an absent one. */
static const struct token *member_of(const struct token *record, const char *key)
{
    const struct token *member = token_get(record, key);

    return token_is(member, TOKEN_NULL) ? NULL : member;
}

static bool read_in_range(const struct token *json, int64_t least, int64_t most, int64_t *number)
{
    return token_read_int(json, number) && *number >= least && *number <= most;
}

static const char *build_place(struct tw_builder *builder, const struct token *record)
{
    const struct token *time = member_of(record, "time_ns"), *pid = member_of(record, "pid");
    int64_t number;

    if (time && !token_read_int(time, &number))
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
                         const struct token *parent, int64_t own_id)
{
    const char *link = value_read_name(token_get(parent, "link"));
    int64_t id;

    if (!link || !read_in_range(token_get(parent, "id"), 1, own_id - 1, &id))
        return;
    if (strcmp(link, "spawn") == 0)
        tw_build_parent(builder, TW_LINK_SPAWN, renumber(numbering, id));
    else if (strcmp(link, "become") == 0)
        tw_build_parent(builder, TW_LINK_BECOME, renumber(numbering, id));
}

static const char *build_settled(struct tw_builder *builder, struct numbering *numbering,
                                 const struct token *ids)
{
    int64_t id;

    if (ids && !token_is(ids, TOKEN_ARRAY))
        return "its \"ids\" is not a list";
    for (const struct token *item = token_first(ids); item; item = token_next(item)) {
        if (!read_in_range(item, 1, INT64_MAX, &id))
            return "its \"ids\" holds something other than an event's id";
        tw_build_settles(builder, renumber(numbering, id));
    }
    return NULL;
}

static const char *build_identity(struct tw_builder *builder, struct numbering *numbering,
                                  const struct token *record, int message_class)
{
    const struct token *source = member_of(record, "source");
    const struct token *id = message_class == TW_CLASS_EVENT ? member_of(record, "id") : NULL;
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

bool record_has_only_integers(const struct token *record)
{
    const char *kind = value_read_name(token_get(record, "type"));

    if (kind && tw_word_is_in(kind, "event state"))
        kind = value_read_name(token_get(record, *kind == 'e' ? "kind" : "update"));
    return kind && tw_word_is_in(kind, OWN_KINDS);
}

static int build_fields(struct tw_builder *builder, struct numbering *numbering,
                        const struct token *record, int message_class)
{
    for (const struct token *field = token_first(record); field; field = token_next(field)) {
        int64_t number;

        if (tw_record_key_is_envelope(message_class, field->key, field->key_length))
            continue;
        if (numbering->id_base && strcmp(field->key, TW_FIELD_BY) == 0 &&
            read_in_range(field, 1, INT64_MAX, &number))
            tw_build_uint(builder, field->key, renumber(numbering, number));
        else if (token_is(field, TOKEN_REAL) &&
                 tw_record_key_is_time(field->key, field->key_length) &&
                 token_read_int(field, &number))
            tw_build_int(builder, field->key, number);
        else if (value_build_member(builder, field) < 0)
            return -ENOMEM;
    }
    return 0;
}

int record_build(struct tw_builder *builder, struct numbering *numbering,
                 const struct token *record, struct tw_message **message, const char **problem)
{
    int message_class = 0;

    if ((*problem = begin_message(builder, record, &message_class)) ||
        (*problem = build_place(builder, record)) ||
        (*problem = build_identity(builder, numbering, record, message_class)))
        return -EINVAL;
    if (build_fields(builder, numbering, record, message_class) < 0)
        return -ENOMEM;
    *message = tw_build_finish(builder);
    if (*message)
        return 0;
    *problem = "no message can hold it";
    return -errno;
}
