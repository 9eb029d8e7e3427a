/* What the user asks the core to do for a sink: rotate its output, and cope when it is in trouble.
 */
#ifndef TW_SINK_POLICY_H
#define TW_SINK_POLICY_H

#include "runtime/io/pieces.h"

#include <tracewire/plugin.h>

#include <stdbool.h>

/* All zeros is the default. */
struct sink_policy {
    struct rotation_limits rotate;
    bool drops;          /* on-full: drop */
    bool exits_on_error; /* on-error: exit */
};

static inline bool sink_policy_rotates(const struct sink_policy *policy)
{
    return policy->rotate.size || policy->rotate.every || policy->rotate.keep ||
           policy->rotate.keep_for;
}

/* Whether the sink's plugin and output allow its policy. The error is the pipeline's. */
int sink_policy_check(const struct tw_host *sink, const char *output);

#endif
