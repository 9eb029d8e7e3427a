#include "select/coverage.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/hash.h>

#define SAMPLES_PER_SHAPE 4
#define MAX_PATHS         16384
#define MAX_PATH_LENGTH   200

enum { FOUND_NOTHING, FOUND_ANSWER, FOUND_NAME };

void coverage_finish(struct coverage *coverage)
{
    for (uint32_t i = 0; i < coverage->unanswered.count; i++)
        free(coverage->unanswered.items[i].name);
    TW_ARRAY_FINISH(&coverage->unanswered);
    tw_idmap_finish(&coverage->shapes);
    tw_intern_finish(&coverage->paths);
}

void coverage_watch(struct coverage *coverage, const struct tw_expression *expression)
{
    for (uint32_t i = 0; i < expression->steps.count; i++)
        (void)TW_ARRAY_ADD(&coverage->unanswered,
                           (struct unanswered){&expression->steps.items[i].comparison, NULL});
}

/* The kernel's text has only the name for a field such as prev_state, and no number to compare. */
static int visit_candidate(const void *context, const struct operand *operand)
{
    struct unanswered *entry = *(struct unanswered *const *)context;
    struct number number;

    if (!entry->comparison->is_number || entry->comparison->path.root != ROOT_FIELDS ||
        operand->type != TW_TYPE_BYTES || number_parse(operand->text, &number, &(bool){0}) == 0)
        return FOUND_ANSWER;
    if (!entry->name)
        entry->name = strndup(operand->text, 40);
    return FOUND_NAME;
}

static void learn_path(struct coverage *coverage, struct tw_buffer *path, size_t kept,
                       const char *key, size_t length)
{
    path->length = kept;
    tw_buffer_add(path, ".", kept > 0);
    tw_buffer_add(path, key, length);
    if (!path->failed && path->length <= MAX_PATH_LENGTH && coverage->paths.count < MAX_PATHS)
        tw_intern_add(&coverage->paths, path->data, path->length);
}

static void learn_paths(struct coverage *coverage, struct tw_buffer *path,
                        const struct tw_value *value)
{
    size_t kept = path->length, length;
    bool is_env = strcmp(tw_buffer_string(path), TW_FIELD_ENV) == 0;

    for (const struct tw_value *item = tw_value_first(value); item; item = tw_value_next(item)) {
        const char *key = tw_value_key(item, &length);

        if (is_env && tw_value_bytes(item, &key, NULL) < TW_ERROR && strchr(key, '='))
            length = strcspn(key, "=");
        if (length)
            learn_path(coverage, path, kept, key, length);
        learn_paths(coverage, path, item);
        path->length = kept;
    }
}

static void sample(struct coverage *coverage, const struct tw_message *event)
{
    const char *kind = tw_message_kind(event), *name = "";
    struct tw_buffer path = {0};
    uint64_t shape, count;

    tw_value_bytes(tw_message_get(event, TW_FIELD_NAME), &name, NULL);
    shape = tw_hash_bytes(kind, strlen(kind)) ^ tw_hash_bytes(name, strlen(name)) << 1;
    count = tw_idmap_get(&coverage->shapes, shape);
    if (count == SAMPLES_PER_SHAPE || coverage->shapes.count == MAX_PATHS ||
        tw_idmap_put(&coverage->shapes, shape, count + 1))
        return;
    learn_paths(coverage, &path, tw_message_fields(event));
    tw_buffer_finish(&path);
}

void coverage_note_event(struct coverage *coverage, const struct tw_message *event)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < coverage->unanswered.count; i++) {
        struct unanswered *entry = &coverage->unanswered.items[i];

        if (path_walk(&entry->comparison->path, event, visit_candidate, &entry) == FOUND_ANSWER)
            free(entry->name);
        else
            coverage->unanswered.items[kept++] = *entry;
    }
    coverage->unanswered.count = kept;
    if (kept)
        sample(coverage, event);
}

static const char *last_key(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot ? dot + 1 : path;
}

/* The same key in another place, as fields.prev_pid is for prev_pid, or else a similar spelling. */
static const char *find_nearest(const struct coverage *coverage, const char *wanted)
{
    const char **paths = calloc(coverage->paths.count + ROOT_OTHER + 3, sizeof(*paths));
    const char *nearest = NULL;
    size_t count = 0;

    if (!paths)
        return NULL;
    for (uint32_t id = 1; id <= coverage->paths.count; id++)
        paths[count++] = tw_intern_get(&coverage->paths, id, NULL);
    for (size_t root = 0; root < ROOT_ENV; root++)
        paths[count++] = path_root_names[root];
    paths[count++] = "parent.id";
    paths[count++] = "parent.link";
    for (size_t i = 0; i < count; i++) {
        if (strcmp(paths[i], wanted) == 0)
            paths[i] = "";
        else if (!nearest && strcmp(last_key(paths[i]), last_key(wanted)) == 0)
            nearest = paths[i];
    }
    if (!nearest)
        nearest = tw_nearest_name(wanted, paths);
    free(paths);
    return nearest && *nearest ? nearest : NULL;
}

static bool is_repeat(const struct coverage *coverage, const struct unanswered *entry)
{
    const struct unanswered *first = coverage->unanswered.items;

    while (strcmp(first->comparison->path.name, entry->comparison->path.name) != 0)
        first++;
    return first != entry;
}

void coverage_explain(const struct coverage *coverage, struct tw_buffer *sentences)
{
    for (uint32_t i = 0; i < coverage->unanswered.count; i++) {
        const struct unanswered *entry = &coverage->unanswered.items[i];
        const char *path = entry->comparison->path.name, *nearest;

        if (is_repeat(coverage, entry))
            continue;
        if (entry->name) {
            tw_buffer_printf(sentences,
                             "'%s' was compared with a number, but held only names, such as '%s'",
                             path, entry->name);
        } else {
            tw_buffer_printf(sentences, "no event had '%s'", path);
            if ((nearest = find_nearest(coverage, path)))
                tw_buffer_printf(sentences, "; did you mean '%s'?", nearest);
        }
        tw_buffer_add_char(sentences, '\0');
    }
}
