/* Compares two environments of an exec store as getenv sees them: order and repeats don't count. */
#ifndef COMMON_EXEC_ENV_H
#define COMMON_EXEC_ENV_H

#include "exec_store.h"

/* The entries, "NAME=value"; 0 on the side that has no such variable. */
struct exec_env_change {
    uint32_t before;
    uint32_t after;
};

/* All zeros is empty. Free `changes.items` when done. */
struct exec_env_delta {
    ARRAY(struct exec_env_change) changes;
};

/*
 * Replaces the delta's changes. What may only be due to a list that is cut short or not collected
 * is left out. False without memory.
 */
bool exec_env_compare(struct exec_env_delta *delta, const struct exec_store *store, uint32_t before,
                      uint32_t after);

static inline size_t exec_env_name_length(const char *entry)
{
    return strcspn(entry, "=");
}

/* What follows the "="; "" if there is none. */
static inline const char *exec_env_value(const char *entry)
{
    entry += exec_env_name_length(entry);
    return *entry ? entry + 1 : entry;
}

/* Whether a variable that is not in the list was really not set. */
static inline bool exec_env_is_whole(struct exec_list env)
{
    return env.state == TW_OK || env.state == TW_REDACTED;
}

#endif
