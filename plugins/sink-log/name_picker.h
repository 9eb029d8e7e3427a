/* Picks events by name or glob, and says which patterns matched nothing. */
#ifndef SINK_LOG_NAME_PICKER_H
#define SINK_LOG_NAME_PICKER_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

struct pattern {
    char *glob;
    bool excludes;
    bool has_matched;
};

/* All zeros picks everything. */
struct name_picker {
    TW_ARRAY(struct pattern) patterns;
    bool picks_by_default;    /* all the patterns are exclusions */
    struct tw_idmap verdicts; /* by a hash of the names, since fnmatch is slow */
    struct tw_intern seen;    /* what a pattern could have said to match an event */
    struct tw_buffer spelling;
    bool saw_no_system; /* of a kernel event */
};

/* Takes a list of comma-separated patterns. Returns 0, -ENOMEM, or -EINVAL if one is empty. */
int name_picker_init(struct name_picker *picker, const struct tw_value *list);
void name_picker_finish(struct name_picker *picker);

static inline bool name_picker_is_empty(const struct name_picker *picker)
{
    return picker->patterns.count == 0;
}

/*
 * A pattern is [INSTANCE/][SYSTEM:]NAME, or SYSTEM/NAME. An instance or a system that is unknown is
 * "", and an event that is not the kernel's has a NULL system.
 */
bool name_picker_picks(struct name_picker *picker, const char *instance, const char *system,
                       const char *name);

/* Warns of each pattern that has matched no event, with the nearest name that was seen. */
void name_picker_warn(const struct name_picker *picker, struct tw_host *host);

#endif
