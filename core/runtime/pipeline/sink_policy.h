/* What the user asks the core to do for a sink: rotate its output, and cope when it is in trouble.
 */
#ifndef TW_SINK_POLICY_H
#define TW_SINK_POLICY_H

#include <tracewire/plugin.h>

#include <stdbool.h>

/* All zeros is the default. */
struct sink_policy {
    int64_t rotate_size;  /* 0 for no limit */
    uint32_t rotate_keep; /* 0 for all */
    bool drops;           /* on-full: drop */
    bool exits_on_error;  /* on-error: exit */
};

static inline bool sink_policy_rotates(const struct sink_policy *policy)
{
    return policy->rotate_size || policy->rotate_keep;
}

/* Whether the sink's plugin and output allow its policy. The error is the pipeline's. */
int sink_policy_check(const struct tw_host *sink, const char *output);

#endif
