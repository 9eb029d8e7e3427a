#include "name_picker.h"

#include <tracewire/sdk/base/hash.h>

#include <errno.h>
#include <fnmatch.h>

/* More than a kernel has events. Only a forged input gets past it. */
#define MAX_VERDICTS 16384

enum verdict { VERDICT_NONE, VERDICT_PICKED, VERDICT_LEFT };

static int add_pattern(struct name_picker *picker, const char *text, size_t length)
{
    struct pattern pattern = {.excludes = length > 0 && text[0] == '!'};

    text += pattern.excludes;
    length -= pattern.excludes;
    /* A name may be copied from the log with the colon after it. */
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == ':'))
        length--;
    if (length == 0)
        return -EINVAL;
    picker->picks_by_default &= pattern.excludes;
    pattern.glob = strndup(text, length);
    if (pattern.glob && TW_ARRAY_ADD(&picker->patterns, pattern) == 0)
        return 0;
    free(pattern.glob);
    return -ENOMEM;
}

int name_picker_init(struct name_picker *picker, const struct tw_value *list)
{
    *picker = (struct name_picker){.picks_by_default = true};
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        const char *at = "";

        tw_value_bytes(item, &at, NULL);
        do {
            at += strspn(at, " ");

            size_t length = strcspn(at, ",");
            int error = add_pattern(picker, at, length);

            if (error < 0)
                return error;
            at += length;
        } while (*at++ == ',');
    }
    return 0;
}

void name_picker_finish(struct name_picker *picker)
{
    for (size_t i = 0; i < picker->patterns.count; i++)
        free(picker->patterns.items[i].glob);
    TW_ARRAY_FINISH(&picker->patterns);
    tw_buffer_finish(&picker->spelling);
    tw_idmap_finish(&picker->verdicts);
    tw_intern_finish(&picker->seen);
}

/* "folder/system:name", where either of the first two may be NULL. */
static const char *spell(struct name_picker *picker, const char *folder, const char *system,
                         const char *name)
{
    tw_buffer_clear(&picker->spelling);
    tw_buffer_printf(&picker->spelling, "%s%s%s%s%s", folder ? folder : "", folder ? "/" : "",
                     system ? system : "", system ? ":" : "", name);
    return tw_buffer_string(&picker->spelling);
}

static bool glob_matches(struct name_picker *picker, const char *glob, const char *instance,
                         const char *system, const char *name)
{
    const char *named_system = strchr(glob, ':') ? system : NULL;

    if (!strchr(glob, '/'))
        return fnmatch(glob, spell(picker, NULL, named_system, name), 0) == 0;
    return fnmatch(glob, spell(picker, instance, named_system, name), 0) == 0 ||
           fnmatch(glob, spell(picker, system, NULL, name), 0) == 0;
}

/* Without memory, a name is only never suggested. */
static void remember(struct name_picker *picker, const char *spelling)
{
    if (picker->seen.count < MAX_VERDICTS)
        tw_intern_add(&picker->seen, spelling, strlen(spelling));
}

static bool patterns_pick(struct name_picker *picker, const char *instance, const char *system,
                          const char *name)
{
    bool picked = picker->picks_by_default;
    bool excluded = false;

    remember(picker, name);
    if (*instance)
        remember(picker, spell(picker, instance, NULL, name));
    if (*system) {
        remember(picker, spell(picker, NULL, system, name));
        remember(picker, spell(picker, NULL, system, "*"));
    }
    for (size_t i = 0; i < picker->patterns.count; i++) {
        struct pattern *pattern = &picker->patterns.items[i];

        if (glob_matches(picker, pattern->glob, instance, system, name)) {
            pattern->has_matched = true;
            picked |= !pattern->excludes;
            excluded |= pattern->excludes;
        }
    }
    return picked && !excluded;
}

bool name_picker_picks(struct name_picker *picker, const char *instance, const char *system,
                       const char *name)
{
    if (name_picker_is_empty(picker))
        return true;
    picker->saw_no_system |= system && !*system;
    system = system ? system : "";

    uint64_t key =
        tw_hash_add(tw_hash_bytes(system, strlen(system)), tw_hash_bytes(name, strlen(name)));

    if (*instance)
        key = tw_hash_add(key, tw_hash_bytes(instance, strlen(instance)));

    uint64_t verdict = tw_idmap_get(&picker->verdicts, key);

    if (verdict == VERDICT_NONE) {
        verdict = patterns_pick(picker, instance, system, name) ? VERDICT_PICKED : VERDICT_LEFT;
        /* Without memory, it is only worked out again. */
        if (picker->verdicts.count < MAX_VERDICTS)
            tw_idmap_put(&picker->verdicts, key, verdict);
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

void name_picker_warn(const struct name_picker *picker, struct tw_host *host)
{
    const char **names = calloc(picker->seen.count + 1, sizeof(*names));

    for (uint32_t id = 1; names && id <= picker->seen.count; id++)
        names[id - 1] = tw_intern_get(&picker->seen, id, NULL);
    for (size_t i = 0; i < picker->patterns.count; i++) {
        const struct pattern *pattern = &picker->patterns.items[i];

        if (pattern->has_matched)
            continue;

        const char *nearest = names ? find_nearest(pattern->glob, names) : NULL;

        if (picker->saw_no_system && strchr(pattern->glob, ':'))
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
