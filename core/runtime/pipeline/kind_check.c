/* Checking the kinds that filters name against those that plugins declare. */
#include "runtime/pipeline/pipeline.h"

#include <errno.h>

static int add_declared(struct kind_set *known, const struct tw_plugin *plugin, struct error *error)
{
    return plugin->kinds ? kind_set_add(known, plugin->kinds, error) : 0;
}

/* A recording may hold the events of any plugin, so those that are merely installed count too. */
static int gather_declared(struct tw_pipeline *pipeline, struct kind_set *known)
{
    const struct hosts *lists[] = {&pipeline->sources, &pipeline->sinks};
    const struct tw_plugin *plugin;
    const char *name;
    int result = 0;

    for (size_t i = 0; i < TW_COUNT_OF(lists); i++) {
        for (uint32_t j = 0; j < lists[i]->count && !result; j++)
            result = add_declared(known, lists[i]->items[j]->plugin, &pipeline->error);
    }
    for (uint32_t role = TW_ROLE_BACKEND; role <= TW_ROLE_PARSER; role++) {
        for (size_t i = 0; !result && (name = tw_pipeline_plugin_name(pipeline, role, i)); i++) {
            if ((plugin = tw_pipeline_find_plugin(pipeline, role, name)))
                result = add_declared(known, plugin, &pipeline->error);
        }
    }
    return result;
}

static bool any_kind_may_come(const struct tw_pipeline *pipeline)
{
    for (uint32_t i = 0; i < pipeline->sources.count; i++) {
        if (!pipeline->sources.items[i]->plugin->kinds)
            return true;
    }
    return false;
}

/* Refuses an undeclared kind that no source can send, or that looks like a slip for another. */
static int check_undeclared(struct tw_pipeline *pipeline, const struct kind_set *known,
                            const struct other_kind *kind)
{
    const char *names[MAX_OTHER_KINDS + 32] = {0};
    size_t count = 0;

    while ((names[count] = filter_name(count)))
        count++;
    for (uint32_t i = 0; i < known->others.count; i++)
        names[count++] = known->others.items[i].name;
    names[count] = "all";
    if (any_kind_may_come(pipeline) && !tw_nearest_name(kind->name, names))
        return 0;
    pipeline->error.place = kind->place;
    error_unknown(&pipeline->error, "event kind", kind->name, names);
    pipeline->error.place = (struct place){0};
    return -EINVAL;
}

int pipeline_check_kinds(struct tw_pipeline *pipeline)
{
    struct kind_set known = {0};
    bool gathered = false;
    int result = 0;

    for (uint32_t i = 0; i <= pipeline->sinks.count; i++) {
        const struct filter *filter = i ? &pipeline->sinks.items[i - 1]->filter : &pipeline->filter;
        struct other_kind *kind;

        for (uint32_t j = 0; !result && (kind = filter_other_kind(filter, j)); j++) {
            result = gathered ? 0 : gather_declared(pipeline, &known);
            gathered = true;
            kind->is_known = kind_set_has_other(&known, kind->name);
            if (!result && !kind->is_known)
                result = check_undeclared(pipeline, &known, kind);
        }
    }
    kind_set_finish(&known);
    return result;
}
