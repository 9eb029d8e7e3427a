#include "groups.h"

#include <tracewire/sdk/kernel/trace_event.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/text.h>

#include <math.h>

/* A value lasts only while it is visited, so each visit goes on to the next path from within. */
struct walk {
    struct groups *groups;
    const struct tw_message *event, *exit;
    const struct tw_value *values[MAX_KEYS];
    const char *labels[MAX_KEYS];
    uint32_t depth, present, steps;
    bool counted;
};

static void column_finish(struct column *column)
{
    tw_path_destroy(column->path);
    free(column->text);
}

void groups_finish(struct groups *groups)
{
    for (uint32_t i = 0; i < groups->key_count; i++)
        column_finish(&groups->keys[i]);
    column_finish(&groups->value);
    for (uint32_t i = 0; i < groups->list.count; i++)
        tw_histogram_finish(&groups->list.items[i].values);
    free(groups->list.items);
    tw_histogram_finish(&groups->all_values);
    tw_intern_finish(&groups->identities);
    tw_intern_finish(&groups->words);
    tw_buffer_finish(&groups->scratch);
}

static uint32_t intern_scratch(struct tw_intern *pool, const struct tw_buffer *scratch)
{
    return scratch->failed ? 0 : tw_intern_add(pool, scratch->data, scratch->length);
}

static uint32_t intern_identity(const struct walk *walk)
{
    struct tw_buffer *out = &walk->groups->scratch;
    bool has_label = false;

    tw_buffer_clear(out);
    tw_json_write_open(out, NULL, '[');
    for (uint32_t i = 0; i < walk->depth; i++) {
        if (walk->values[i])
            tw_json_write_value(out, NULL, walk->values[i]);
        else
            tw_json_write_null(out, NULL);
        has_label |= walk->labels[i] != NULL;
    }
    tw_buffer_add(out, "]\0[", has_label ? 3 : 2);
    for (uint32_t i = 0; has_label && i < walk->depth; i++) {
        if (walk->labels[i])
            tw_json_write_string(out, NULL, walk->labels[i]);
        else
            tw_json_write_null(out, NULL);
    }
    if (has_label)
        tw_json_write_close(out, ']');
    return intern_scratch(&walk->groups->identities, out);
}

static uint32_t intern_words(const struct walk *walk)
{
    struct tw_buffer *out = &walk->groups->scratch;

    tw_buffer_clear(out);
    for (uint32_t i = 0; i < walk->depth; i++) {
        const char *text = walk->labels[i];
        size_t length = text ? strlen(text) : 0;

        if (text || (tw_value_bytes(walk->values[i], &text, &length) == TW_OK && length > 0))
            tw_text_escape(out, text, length);
        else if (walk->values[i])
            tw_describe_value(out, walk->values[i]);
        else
            tw_buffer_add_char(out, '-');
        tw_buffer_add_char(out, '\0');
    }
    tw_buffer_add_char(out, '\0');
    return intern_scratch(&walk->groups->words, out);
}

/* Counts one more in the group of the walk's keys, which it returns; NULL without memory. */
static struct group *count_in_group(struct walk *walk)
{
    struct groups *groups = walk->groups;
    uint32_t identity = intern_identity(walk);

    if (identity > groups->list.count) {
        uint32_t words = intern_words(walk);
        struct group group = {.json = tw_intern_get(&groups->identities, identity, NULL),
                              .words = tw_intern_get(&groups->words, words, NULL)};

        if (!words || TW_ARRAY_ADD(&groups->list, group) < 0)
            return NULL;
    }
    if (!identity)
        return NULL;
    walk->counted = true;
    groups->list.items[identity - 1].count++;
    return &groups->list.items[identity - 1];
}

static bool is_number(const struct tw_value *value, long double *number)
{
    uint64_t large;
    int64_t whole;
    double real;

    if (tw_value_uint(value, &large) == TW_OK)
        *number = large;
    else if (tw_trace_number(value, &whole))
        *number = whole;
    else if (tw_value_real(value, &real) == TW_OK && isfinite(real))
        *number = real;
    else
        return false;
    return true;
}

static int visit_value(void *context, const struct tw_value *value, const char *label)
{
    struct walk *walk = context;
    struct groups *groups = walk->groups;
    long double number;

    (void)label;
    groups->value.seen = true;
    if (!is_number(value, &number)) {
        groups->not_numbers++;
        return 0;
    }

    struct group *group = count_in_group(walk);
    if (!group || tw_histogram_add(&group->values, number) < 0)
        return -ENOMEM;
    return tw_histogram_add(&groups->all_values, number);
}

static int visit(struct walk *walk, const struct column *column, tw_path_visitor *visitor)
{
    const struct tw_message *message = column->of_exit ? walk->exit : walk->event;

    return message ? tw_path_visit(column->path, message, visitor, walk) : 0;
}

static int walk_on(struct walk *walk);

static int visit_key(void *context, const struct tw_value *value, const char *label)
{
    struct walk *walk = context;

    walk->groups->keys[walk->depth].seen |= value != NULL;
    walk->values[walk->depth] = value;
    walk->labels[walk->depth++] = label;
    walk->present += value != NULL;

    int error = walk_on(walk);
    walk->present -= value != NULL;
    walk->depth--;
    return error;
}

static int walk_on(struct walk *walk)
{
    struct groups *groups = walk->groups;
    uint32_t steps = walk->steps;

    if (walk->depth < groups->key_count) {
        int error = visit(walk, &groups->keys[walk->depth], visit_key);

        return error || walk->steps > steps ? error : visit_key(walk, NULL, NULL);
    }
    if (++walk->steps > MAX_COMBINATIONS)
        return -E2BIG;
    if (groups->key_count && !walk->present)
        return 0;
    if (groups->value.path)
        return visit(walk, &groups->value, visit_value);
    return count_in_group(walk) ? 0 : -ENOMEM;
}

int groups_add(struct groups *groups, const struct tw_message *event, const struct tw_message *exit)
{
    struct walk walk = {.groups = groups, .event = event, .exit = exit};
    int error = walk_on(&walk);

    groups->cut_events += error == -E2BIG;
    return error == -ENOMEM ? error : walk.counted;
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;

    return a->count != b->count ? TW_ARRAY_ORDER(b->count, a->count) : strverscmp(a->json, b->json);
}

void groups_sort(struct groups *groups)
{
    TW_ARRAY_SORT(&groups->list, compare_groups);
}
