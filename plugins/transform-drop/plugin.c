/* The drop transform: removes fields by their dotted paths. */
#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/record.h>

#define MAX_PATHS 64

struct dropper {
    struct tw_host *host;
    struct tw_builder *builder;
    char *paths[MAX_PATHS];
    size_t count;
    uint64_t found; /* a bit for each path that some message had */
    bool saw_event;
};

/* What is left of each path at some depth of a message; NULL for one that leads elsewhere. */
struct place {
    const char *rest[MAX_PATHS];
};

static const struct tw_option options[] = {
    TW_OPTION(LIST, "fields", "PATH", NULL,
              "Remove this field, such as env, cred.groups or env.HOME; commas separate several."),
};

static void drop_destroy(void *instance)
{
    struct dropper *dropper = instance;

    for (size_t i = 0; i < dropper->count; i++)
        free(dropper->paths[i]);
    tw_builder_destroy(dropper->builder);
    free(dropper);
}

static int add_path(struct dropper *dropper, const char *path, size_t length)
{
    if (!length || *path == '.' || path[length - 1] == '.' || memmem(path, length, "..", 2))
        return tw_host_fail_option(dropper->host, "fields", "'%.*s' is no path", (int)length, path);
    if (tw_record_key_is_envelope(TW_CLASS_EVENT, path, strcspn(path, "., ")))
        return tw_host_fail_option(dropper->host, "fields",
                                   "'%.*s' identifies an event, and cannot be dropped", (int)length,
                                   path);
    if (dropper->count == MAX_PATHS)
        return tw_host_fail_option(dropper->host, "fields", "takes at most %d paths", MAX_PATHS);
    dropper->paths[dropper->count] = strndup(path, length);
    return dropper->paths[dropper->count++] ? 0 : -ENOMEM;
}

static int drop_create(struct tw_host *host, void **instance)
{
    struct dropper *dropper = calloc(1, sizeof(*dropper));
    const struct tw_value *item = tw_value_first(tw_host_option(host, "fields"));
    const char *text;
    int error;

    if (!dropper)
        return -ENOMEM;
    dropper->host = host;
    dropper->builder = tw_builder_create();
    error = dropper->builder ? tw_sink_skip_field(host, TW_ALL_FIELDS) : -ENOMEM;
    for (; tw_value_bytes(item, &text, NULL) == TW_OK; item = tw_value_next(item)) {
        for (; !error && *(text += strspn(text, ", ")); text += strcspn(text, ", "))
            error = add_path(dropper, text, strcspn(text, ", "));
    }
    if (!error && !dropper->count)
        error =
            tw_host_fail(host, -EINVAL, "the transform drop needs 'fields': the paths to remove");
    if (error)
        drop_destroy(dropper);
    else
        *instance = dropper;
    return error;
}

/* What follows `name` in a path that starts with it: "" at the path's end. Else NULL. */
static const char *after_name(const char *path, const char *name, size_t length)
{
    if (!path || strnlen(path, length) < length || memcmp(path, name, length) != 0)
        return NULL;
    return path[length] == '.' ? path + length + 1 : path[length] ? NULL : path + length;
}

/* An item is named by its key, a variable by its name, and the maps of a list are passed through.
 */
static const char *step(const char *path, const struct tw_value *parent,
                        const struct tw_value *item)
{
    size_t length;
    const char *name = tw_value_key(item, &length);

    if (tw_value_type(parent) == TW_TYPE_MAP)
        return after_name(path, name, length);
    if (strcmp(tw_value_key(parent, NULL), TW_FIELD_ENV) == 0 &&
        tw_value_bytes(item, &name, NULL) < TW_ERROR)
        return after_name(path, name, strcspn(name, "="));
    return path;
}

static void copy_items(struct dropper *dropper, const struct tw_value *parent,
                       const struct place *place)
{
    struct tw_builder *builder = dropper->builder;
    struct place inner;

    for (const struct tw_value *item = tw_value_first(parent); item; item = tw_value_next(item)) {
        const char *key = tw_value_key(item, NULL);
        bool leads_inside = false, is_dropped = false;

        for (size_t i = 0; i < dropper->count; i++) {
            inner.rest[i] = step(place->rest[i], parent, item);
            leads_inside |= inner.rest[i] != NULL;
            if (inner.rest[i] && !*inner.rest[i]) {
                is_dropped = true;
                dropper->found |= 1ULL << i;
            }
        }
        if (is_dropped)
            continue;
        if (!leads_inside || !tw_value_count(item)) {
            tw_build_copy(builder, key, item);
            continue;
        }
        (tw_value_type(item) == TW_TYPE_MAP ? tw_build_map : tw_build_list)(builder, key);
        copy_items(dropper, item, &inner);
        tw_build_close(builder);
        tw_build_mark(builder, tw_value_state(item), tw_value_reason(item));
    }
}

static int drop_transform(void *instance, const struct tw_message *message,
                          const struct tw_message **replacement)
{
    struct dropper *dropper = instance;
    struct place place;

    /* What tells of loss and failure stays whole. */
    if (tw_word_is_in(tw_message_kind(message), "warning error fatal loss source-end end"))
        return TW_PASS;
    dropper->saw_event |= tw_message_class(message) == TW_CLASS_EVENT;
    memcpy(place.rest, dropper->paths, dropper->count * sizeof(*place.rest));
    tw_build_begin_from(dropper->builder, message);
    copy_items(dropper, tw_message_fields(message), &place);
    *replacement = tw_build_finish(dropper->builder);
    return *replacement ? TW_PASS : -errno;
}

/* A misspelt path would let through what the user meant to remove. */
static int drop_finish(void *instance)
{
    const struct dropper *dropper = instance;

    for (size_t i = 0; dropper->saw_event && i < dropper->count; i++) {
        if (!(dropper->found & 1ULL << i))
            tw_sink_notice(dropper->host, TW_EVENT_WARNING, "drop: no event had the field '%s'",
                           dropper->paths[i]);
    }
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(TRANSFORM),
        .name = "drop",
        .summary = "Remove fields.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .create = drop_create,
        .destroy = drop_destroy,
        .transform = drop_transform,
        .finish = drop_finish,
    };

    return index == 0 ? &plugin : NULL;
}
