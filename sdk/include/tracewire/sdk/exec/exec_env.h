/* Compares two environments of an exec store as getenv sees them: order and repeats don't count. */
#ifndef TRACEWIRE_SDK_EXEC_ENV_H
#define TRACEWIRE_SDK_EXEC_ENV_H

#include <tracewire/sdk/exec/exec_store.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The entries, "NAME=value"; 0 on the side that has no such variable. */
struct tw_exec_env_change {
    uint32_t before;
    uint32_t after;
};

/* All zeros is empty. Free `changes.items` when done. */
struct tw_exec_env_delta {
    TW_ARRAY(struct tw_exec_env_change) changes;
};

/*
 * Replaces the delta's changes. What may only be due to a list that is cut short or not collected
 * is left out. Returns 0 or -ENOMEM.
 */
int tw_exec_env_compare(struct tw_exec_env_delta *delta, const struct tw_exec_store *store,
                        uint32_t before, uint32_t after);

static inline size_t tw_exec_env_name_length(const char *entry)
{
    return strcspn(entry, "=");
}

/* What follows the "="; "" if there is none. */
static inline const char *tw_exec_env_value(const char *entry)
{
    entry += tw_exec_env_name_length(entry);
    return *entry ? entry + 1 : entry;
}

/* Whether a variable that is not in the list was really not set. */
static inline bool tw_exec_env_is_whole(struct tw_exec_list env)
{
    return env.state == TW_OK || env.state == TW_REDACTED;
}

#ifdef __cplusplus
}
#endif

#endif
