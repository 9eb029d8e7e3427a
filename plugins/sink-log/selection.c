#include "selection.h"

#include <tracewire/sdk/base/hash.h>

#include <errno.h>
#include <fnmatch.h>

/* More than a kernel has events. Only a forged input gets past it. */
#define MAX_VERDICTS 16384

enum verdict { VERDICT_NONE, VERDICT_PICKED, VERDICT_LEFT };

static int add_pattern(struct selection *selection, const char *text, size_t length)
{
    struct pattern pattern = {.excludes = length > 0 && text[0] == '!'};

    text += pattern.excludes;
    length -= pattern.excludes;
    /* A name may be copied from the log with the colon after it. */
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == ':'))
        length--;
    if (length == 0)
        return -EINVAL;
    selection->picks_by_default &= pattern.excludes;
    pattern.glob = strndup(text, length);
    if (pattern.glob && TW_ARRAY_ADD(&selection->patterns, pattern) == 0)
        return 0;
    free(pattern.glob);
    return -ENOMEM;
}

int selection_init(struct selection *selection, const struct tw_value *list)
{
    *selection = (struct selection){.picks_by_default = true};
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        const char *at = "";

        tw_value_bytes(item, &at, NULL);
        do {
            at += strspn(at, " ");

            size_t length = strcspn(at, ",");
            int error = add_pattern(selection, at, length);

            if (error < 0)
                return error;
            at += length;
        } while (*at++ == ',');
    }
    return 0;
}

void selection_finish(struct selection *selection)
{
    for (size_t i = 0; i < selection->patterns.count; i++)
        free(selection->patterns.items[i].glob);
    TW_ARRAY_FINISH(&selection->patterns);
    tw_buffer_finish(&selection->spelling);
    tw_idmap_finish(&selection->verdicts);
    tw_intern_finish(&selection->seen);
}

/* "folder/system:name", where either of the first two may be NULL. */
static const char *spell(struct selection *selection, const char *folder, const char *system,
                         const char *name)
{
    tw_buffer_clear(&selection->spelling);
    tw_buffer_printf(&selection->spelling, "%s%s%s%s%s", folder ? folder : "", folder ? "/" : "",
                     system ? system : "", system ? ":" : "", name);
    return tw_buffer_string(&selection->spelling);
}

static bool glob_matches(struct selection *selection, const char *glob, const char *instance,
                         const char *system, const char *name)
{
    const char *named_system = strchr(glob, ':') ? system : NULL;

    if (!strchr(glob, '/'))
        return fnmatch(glob, spell(selection, NULL, named_system, name), 0) == 0;
    return fnmatch(glob, spell(selection, instance, named_system, name), 0) == 0 ||
           fnmatch(glob, spell(selection, system, NULL, name), 0) == 0;
}

/* Without memory, a name is only never suggested. */
static void remember(struct selection *selection, const char *spelling)
{
    if (selection->seen.count < MAX_VERDICTS)
        tw_intern_add(&selection->seen, spelling, strlen(spelling));
}

static bool patterns_pick(struct selection *selection, const char *instance, const char *system,
                          const char *name)
{
    bool picked = selection->picks_by_default;
    bool excluded = false;

    remember(selection, name);
    if (*instance)
        remember(selection, spell(selection, instance, NULL, name));
    if (*system) {
        remember(selection, spell(selection, NULL, system, name));
        remember(selection, spell(selection, NULL, system, "*"));
    }
    for (size_t i = 0; i < selection->patterns.count; i++) {
        struct pattern *pattern = &selection->patterns.items[i];

        if (glob_matches(selection, pattern->glob, instance, system, name)) {
            pattern->has_matched = true;
            picked |= !pattern->excludes;
            excluded |= pattern->excludes;
        }
    }
    return picked && !excluded;
}

bool selection_picks(struct selection *selection, const char *instance, const char *system,
                     const char *name)
{
    if (selection_is_empty(selection))
        return true;
    selection->saw_no_system |= system && !*system;
    system = system ? system : "";

    uint64_t key =
        tw_hash_add(tw_hash_bytes(system, strlen(system)), tw_hash_bytes(name, strlen(name)));

    if (*instance)
        key = tw_hash_add(key, tw_hash_bytes(instance, strlen(instance)));

    uint64_t verdict = tw_idmap_get(&selection->verdicts, key);

    if (verdict == VERDICT_NONE) {
        verdict = patterns_pick(selection, instance, system, name) ? VERDICT_PICKED : VERDICT_LEFT;
        /* Without memory, it is only worked out again. */
        if (selection->verdicts.count < MAX_VERDICTS)
            tw_idmap_put(&selection->verdicts, key, verdict);
    }
    return verdict == VERDICT_PICKED;
}

/* A slip of the keys, or else a name that starts with the pattern, as "sched:*" does with "sched".
 */
static const char *find_nearest(const char *glob, const char *const *names)
{
    const char *nearest = tw_nearest_name(glob, names);
    size_t length = strlen(glob);

    for (; *names; names++) {
        if (strncmp(*names, glob, length) == 0 && (!nearest || strcmp(*names + length, ":*") == 0))
            nearest = *names;
    }
    return nearest;
}

void selection_warn(const struct selection *selection, struct tw_host *host)
{
    const char **names = calloc(selection->seen.count + 1, sizeof(*names));

    for (uint32_t id = 1; names && id <= selection->seen.count; id++)
        names[id - 1] = tw_intern_get(&selection->seen, id, NULL);
    for (size_t i = 0; i < selection->patterns.count; i++) {
        const struct pattern *pattern = &selection->patterns.items[i];

        if (pattern->has_matched)
            continue;

        const char *nearest = names ? find_nearest(pattern->glob, names) : NULL;

        if (selection->saw_no_system && strchr(pattern->glob, ':'))
            tw_sink_notice(
                host, TW_EVENT_WARNING,
                "--select %s matched no event; those without a format file have no system",
                pattern->glob);
        else if (nearest)
            tw_sink_notice(host, TW_EVENT_WARNING, "--select %s matched no event; did you mean %s?",
                           pattern->glob, nearest);
        else if (!pattern->excludes)
            tw_sink_notice(host, TW_EVENT_WARNING, "--select %s matched no event", pattern->glob);
    }
    free(names);
}
