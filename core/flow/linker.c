#include "flow/linker.h"

#include "flow/filter.h"

#include <tracewire/names.h>

#include <string.h>

/* What a recorded id is now, or 0 if that exec was not in the recording. */
static uint64_t translate(const struct linker *linker, uint64_t recorded)
{
    uint64_t id = tw_idmap_get(&linker->renumbered, recorded);

    return id || recorded > linker->kept_through ? id : recorded;
}

/* Overwrites the integer that the source put in `by`, with null if the id is 0. */
static void set_by(struct tw_message *message, uint64_t id)
{
    struct tw_value *by = (struct tw_value *)tw_message_get(message, TW_FIELD_BY);

    if (tw_value_state(by) != TW_OK || by->type != TW_TYPE_INT)
        return;
    memcpy((char *)by + VALUE_HEAD(by->key_length), &id, sizeof(id));
    if (!id)
        by->type = TW_TYPE_NULL;
}

static void translate_references(const struct linker *linker, struct tw_message *message)
{
    uint64_t *ids = message_ids(message);
    uint32_t kept = 0;

    if (message->link != TW_LINK_NONE) {
        message->parent_id = translate(linker, message->parent_id);
        if (!message->parent_id)
            message->link = TW_LINK_NONE;
    }
    for (uint32_t i = 0; i < message->id_count; i++) {
        ids[kept] = translate(linker, ids[i]);
        kept += ids[kept] != 0;
    }
    message->size -= (message->id_count - kept) * sizeof(*ids);
    message->id_count = kept;
}

static void shift_ids(uint64_t shift, struct tw_message *message, unsigned kind)
{
    uint64_t *ids = message_ids(message), by;

    if (message->id)
        message->id += shift;
    if (message->link != TW_LINK_NONE)
        message->parent_id += shift;
    for (uint32_t i = 0; i < message->id_count; i++)
        ids[i] += shift;
    if ((kind & KIND_TOUCHES) &&
        tw_value_uint(tw_message_get(message, TW_FIELD_BY), &by) == TW_OK && by)
        set_by(message, by + shift);
}

/*
 * Recorded ids are kept for as long as they rise. Once one cannot be, because the records were
 * reordered or a warning of ours took its number, the rest are renumbered.
 */
static int apply_recorded(struct linker *linker, struct tw_message *message, unsigned kind,
                          uint64_t *last_id)
{
    uint64_t recorded = message->id, by;
    bool is_event = message->message_class == TW_CLASS_EVENT;

    if (is_event && (recorded <= *last_id || recorded > INT64_MAX))
        linker->keeps_ids = false;
    if (linker->keeps_ids) {
        if (is_event)
            linker->kept_through = *last_id = recorded;
        return 0;
    }
    translate_references(linker, message);
    if ((kind & KIND_TOUCHES) && tw_value_uint(tw_message_get(message, TW_FIELD_BY), &by) == TW_OK)
        set_by(message, translate(linker, by));
    if (!is_event)
        return 0;
    message->id = ++*last_id;
    return kind == KIND_EXEC && recorded ? tw_idmap_put(&linker->renumbered, recorded, message->id)
                                         : 0;
}

static int link_exec(struct linker *linker, struct tw_message *message)
{
    struct parent_link link;
    int64_t result;
    bool succeeded =
        tw_value_int(tw_message_get(message, TW_FIELD_RESULT), &result) == TW_OK && result == 0;
    int noted = parent_tracker_exec(&linker->tracker, message->pid, message->id, succeeded, &link);

    message->link = link.kind;
    message->parent_id = link.id;
    return noted;
}

static int note_fork(struct linker *linker, const struct tw_message *message)
{
    int64_t parent;

    if (tw_value_int(tw_message_get(message, TW_FIELD_PPID), &parent) != TW_OK)
        parent = message->pid; /* which is forgotten first, so the child has no link */
    return parent_tracker_fork(&linker->tracker, (int32_t)parent, message->pid);
}

static int settle(struct linker *linker, struct tw_message **message)
{
    size_t count;
    const uint64_t *ids = parent_tracker_execs(&linker->tracker, (*message)->pid, &count);
    int result = count ? message_set_ids(message, ids, count) : 0;

    if (tw_message_is(*message, TW_CLASS_STATE, TW_STATE_EXIT))
        parent_tracker_exit(&linker->tracker, (*message)->pid);
    return result;
}

int linker_apply(struct linker *linker, struct tw_message **message, unsigned kind,
                 uint64_t *last_id)
{
    if ((*message)->recorded && linker->shift)
        shift_ids(linker->shift, *message, kind);
    if ((*message)->recorded)
        return apply_recorded(linker, *message, kind, last_id);
    if ((*message)->message_class == TW_CLASS_EVENT)
        (*message)->id = ++*last_id;
    if (!(*message)->has_pid)
        return 0;
    if (kind & KIND_TOUCHES)
        set_by(*message, parent_tracker_program(&linker->tracker, (*message)->pid));
    if (kind == KIND_EXEC)
        return link_exec(linker, *message);
    if (kind == KIND_NEW_CHILD)
        return note_fork(linker, *message);
    return (*message)->message_class == TW_CLASS_STATE ? settle(linker, message) : 0;
}

void linker_restart(struct linker *linker, uint64_t last_id, bool is_alone)
{
    linker_finish(linker);
    *linker = (struct linker){.keeps_ids = is_alone};
    if (is_alone)
        linker->shift = linker->kept_through = last_id;
}

void linker_finish(struct linker *linker)
{
    parent_tracker_finish(&linker->tracker);
    tw_idmap_finish(&linker->renumbered);
}
