/* Picks events by name or glob. */
#ifndef SINK_LOG_SELECTION_H
#define SINK_LOG_SELECTION_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>

#include <tracewire/value.h>

/* All zeros picks everything. */
struct selection {
    struct tw_buffer patterns; /* each ends in a NUL */
    bool picks_by_default;     /* all the patterns are exclusions */
    struct tw_idmap verdicts;  /* by a hash of the names, since fnmatch is slow */
    struct tw_buffer full_name;
};

/* Takes a list of comma-separated patterns. Returns 0, -ENOMEM, or -EINVAL if one is empty. */
int selection_init(struct selection *selection, const struct tw_value *list);
void selection_finish(struct selection *selection);

static inline bool selection_is_empty(const struct selection *selection)
{
    return selection->patterns.length == 0;
}

/* A pattern with a colon is matched against "system:name", any other against the name. */
bool selection_picks(struct selection *selection, const char *system, const char *name);

#endif
