#include "selection.h"

#include <tracewire/sdk/base/hash.h>

#include <errno.h>
#include <fnmatch.h>

/* More than a kernel has events. Only a forged input gets past it. */
#define MAX_VERDICTS 16384

enum verdict { VERDICT_NONE, VERDICT_PICKED, VERDICT_LEFT };

int selection_init(struct selection *selection, const struct tw_value *list)
{
    *selection = (struct selection){.picks_by_default = true};
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        const char *at = "";

        tw_value_bytes(item, &at, NULL);
        do {
            at += strspn(at, " ");

            size_t length = strcspn(at, ",");
            if (length == (at[0] == '!' ? 1U : 0U))
                return -EINVAL;
            selection->picks_by_default = selection->picks_by_default && at[0] == '!';
            tw_buffer_add(&selection->patterns, at, length);
            tw_buffer_add_char(&selection->patterns, '\0');
            at += length;
        } while (*at++ == ',');
    }
    return selection->patterns.failed ? -ENOMEM : 0;
}

void selection_finish(struct selection *selection)
{
    tw_buffer_finish(&selection->patterns);
    tw_buffer_finish(&selection->full_name);
    tw_idmap_finish(&selection->verdicts);
}

static bool patterns_pick(struct selection *selection, const char *system, const char *name)
{
    const struct tw_buffer *patterns = &selection->patterns;
    bool picked = selection->picks_by_default;

    tw_buffer_clear(&selection->full_name);
    tw_buffer_printf(&selection->full_name, "%s:%s", system, name);
    if (selection->full_name.failed)
        return true;

    for (size_t at = 0; at < patterns->length; at += strlen(patterns->data + at) + 1) {
        bool excludes = patterns->data[at] == '!';
        const char *pattern = patterns->data + at + excludes;
        const char *subject = strchr(pattern, ':') ? tw_buffer_string(&selection->full_name) : name;

        if (fnmatch(pattern, subject, 0) != 0)
            continue;
        if (excludes)
            return false;
        picked = true;
    }
    return picked;
}

bool selection_picks(struct selection *selection, const char *system, const char *name)
{
    if (selection_is_empty(selection))
        return true;

    uint64_t key =
        tw_hash_add(tw_hash_bytes(system, strlen(system)), tw_hash_bytes(name, strlen(name)));
    uint64_t verdict = tw_idmap_get(&selection->verdicts, key);

    if (verdict == VERDICT_NONE) {
        verdict = patterns_pick(selection, system, name) ? VERDICT_PICKED : VERDICT_LEFT;
        /* Without memory, it is only worked out again. */
        if (selection->verdicts.count < MAX_VERDICTS)
            tw_idmap_put(&selection->verdicts, key, verdict);
    }
    return verdict == VERDICT_PICKED;
}
