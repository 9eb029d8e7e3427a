/* What changed from one environment to another. */
#ifndef TRACEWIRE_SDK_ENV_DIFF_H
#define TRACEWIRE_SDK_ENV_DIFF_H

#include <tracewire/value.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One variable that was added (no `before`), removed (no `after`) or changed. */
struct tw_env_change {
    const char *name; /* the entry up to its first '=', or all of it; no NUL follows */
    size_t name_length;
    const struct tw_value *before; /* whole entries, "NAME=value", perhaps partial or redacted */
    const struct tw_value *after;
};

/* All zeros is an empty diff. It borrows from both environments. */
struct tw_env_diff {
    struct tw_env_change *changes; /* by name, and duplicates of a name in their own order */
    size_t count;
    bool incomplete; /* part of an environment is unknown, so there may be more */
    size_t capacity;
};

/*
 * Compares two lists of entries, reusing the diff's memory. A NULL `before` is empty. A change of
 * order is none, and two redacted values are equal unless they are known to differ. Nothing is
 * called removed unless all of `after` is known. Returns 0 or -ENOMEM.
 */
int tw_env_diff_compute(struct tw_env_diff *diff, const struct tw_value *before,
                        const struct tw_value *after);

void tw_env_diff_finish(struct tw_env_diff *diff);

/* The first entry of an environment that gives that name a value, or NULL. */
const struct tw_value *tw_env_find(const struct tw_value *env, const char *name);

#ifdef __cplusplus
}
#endif

#endif
