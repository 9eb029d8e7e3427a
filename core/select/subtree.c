#include "select/subtree.h"

#include "message/layout.h"

#include <tracewire/names.h>

#include <errno.h>

void subtree_finish(struct subtree *subtree)
{
    tw_idmap_finish(&subtree->execs);
    tw_idmap_finish(&subtree->processes);
}

static bool has_exec(const struct subtree *subtree, uint64_t id)
{
    return tw_idmap_get(&subtree->execs, id / 64) >> id % 64 & 1;
}

static int add_exec(struct subtree *subtree, uint64_t id)
{
    return tw_idmap_put(&subtree->execs, id / 64,
                        tw_idmap_get(&subtree->execs, id / 64) | UINT64_C(1) << id % 64);
}

/* Whether the process that the field names is a member. NULL stands for the envelope's pid. */
static bool has_process(const struct subtree *subtree, const struct tw_message *message,
                        const char *field)
{
    int64_t pid = message->pid;

    if (field ? tw_value_int(tw_message_get(message, field), &pid) != TW_OK : !message->has_pid)
        return false;
    return tw_idmap_get(&subtree->processes, tw_idmap_key(message->source, (uint32_t)pid));
}

/* Makes the message's process a member or not, and returns which. */
static int set_process(struct subtree *subtree, const struct tw_message *message, bool is_member)
{
    uint64_t key = tw_idmap_key(message->source, (uint32_t)message->pid);

    return message->has_pid && tw_idmap_put(&subtree->processes, key, is_member) ? -ENOMEM
                                                                                 : is_member;
}

static int follow_exec(struct subtree *subtree, const struct tw_message *exec, bool is_root)
{
    bool is_member = is_root || (exec->link != TW_LINK_NONE && has_exec(subtree, exec->parent_id));
    int64_t result = 0;

    if (is_member && add_exec(subtree, exec->id))
        return -ENOMEM;
    /* After a failed exec, the process goes on running the program that it ran before. */
    tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result);
    return result == 0 ? set_process(subtree, exec, is_member) : is_member;
}

int subtree_follow(struct subtree *subtree, const struct tw_message *message, int is_root)
{
    uint64_t by;

    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        return follow_exec(subtree, message, is_root);
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD))
        return set_process(subtree, message, has_process(subtree, message, TW_FIELD_PPID));
    if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT))
        return set_process(subtree, message, false);
    if (tw_value_uint(tw_message_get(message, "by"), &by) == TW_OK)
        return has_exec(subtree, by);
    return has_process(subtree, message, NULL) || has_process(subtree, message, TW_FIELD_TGID);
}
