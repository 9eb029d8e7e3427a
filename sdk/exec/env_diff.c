#include <tracewire/sdk/exec/env_diff.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    const struct tw_value *value;
    const char *name;
    size_t name_length;
    size_t position;
};

static bool is_whole(const struct tw_value *env)
{
    const char *data;

    if (tw_value_state(env) != TW_OK || tw_value_type(env) != TW_TYPE_LIST)
        return false;
    for (const struct tw_value *item = tw_value_first(env); item; item = tw_value_next(item)) {
        int state = tw_value_bytes(item, &data, NULL);

        if (state >= TW_ERROR || (state == TW_PARTIAL && !strchr(data, '=')))
            return false;
    }
    return true;
}

static bool values_are_equal(const struct tw_value *left, const struct tw_value *right)
{
    const char *left_data, *right_data;
    size_t left_length, right_length;
    int state = tw_value_text(left, &left_data, &left_length);

    if (state >= TW_ERROR || tw_value_text(right, &right_data, &right_length) != state ||
        left_length != right_length || memcmp(left_data, right_data, left_length) != 0)
        return false;
    /* A value that is hidden whole is told from another by the variable that first held it. */
    return state != TW_REDACTED || strcmp(strchrnul(left_data, '='), "=" TW_REDACTED_MARK) != 0 ||
           strcmp(tw_value_variables(left), tw_value_variables(right)) == 0;
}

static int compare_names(const struct entry *left, const struct entry *right)
{
    size_t shorter =
        left->name_length < right->name_length ? left->name_length : right->name_length;
    int order = memcmp(left->name, right->name, shorter);

    return order ? order : (left->name_length > shorter) - (right->name_length > shorter);
}

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct entry *left = left_entry, *right = right_entry;
    int order = compare_names(left, right);

    return order ? order : (left->position > right->position) - (left->position < right->position);
}

/* Fills in the readable entries from `item` on, by name, and returns how many there are. */
static size_t sort_entries(struct entry *entries, const struct tw_value *item)
{
    size_t count = 0;

    for (; item; item = tw_value_next(item)) {
        const char *data;
        size_t length;

        if (tw_value_bytes(item, &data, &length) >= TW_ERROR)
            continue;

        const char *equals = memchr(data, '=', length);
        entries[count] =
            (struct entry){item, data, equals ? (size_t)(equals - data) : length, count};
        count++;
    }
    qsort(entries, count, sizeof(*entries), compare_entries);
    return count;
}

static void merge_entries(struct tw_env_diff *diff, const struct entry *before, size_t before_count,
                          const struct entry *after, size_t after_count, bool with_removals)
{
    for (size_t b = 0, a = 0; b < before_count || a < after_count;) {
        int order = b == before_count  ? 1
                    : a == after_count ? -1
                                       : compare_names(&before[b], &after[a]);
        const struct entry *named = order < 0 ? &before[b] : &after[a];
        struct tw_env_change change = {.name = named->name, .name_length = named->name_length};

        if (order <= 0)
            change.before = before[b++].value;
        if (order >= 0)
            change.after = after[a++].value;
        if (change.after ? !values_are_equal(change.before, change.after) : with_removals)
            diff->changes[diff->count++] = change;
    }
}

int tw_env_diff_compute(struct tw_env_diff *diff, const struct tw_value *before,
                        const struct tw_value *after)
{
    const struct tw_value *old = tw_value_first(before), *new = tw_value_first(after);
    size_t most = tw_value_count(before) + tw_value_count(after);
    bool after_is_whole = is_whole(after);

    diff->count = 0;
    diff->incomplete = !after_is_whole || (before && !is_whole(before));

    /* Most programs pass their environment on as it is, or add to its end. */
    while (old && new &&values_are_equal(old, new)) {
        old = tw_value_next(old);
        new = tw_value_next(new);
    }
    if (most == 0 || (!old && !new))
        return 0;

    if (most > diff->capacity) {
        struct tw_env_change *changes = reallocarray(diff->changes, most, sizeof(*changes));

        if (!changes)
            return -ENOMEM;
        diff->changes = changes;
        diff->capacity = most;
    }

    struct entry *entries = reallocarray(NULL, most, sizeof(*entries));
    if (!entries)
        return -ENOMEM;

    size_t old_count = sort_entries(entries, old);
    size_t new_count = sort_entries(entries + old_count, new);

    merge_entries(diff, entries, old_count, entries + old_count, new_count, after_is_whole);
    free(entries);
    return 0;
}

void tw_env_diff_finish(struct tw_env_diff *diff)
{
    free(diff->changes);
    *diff = (struct tw_env_diff){0};
}

const struct tw_value *tw_env_find(const struct tw_value *env, const char *name)
{
    size_t length = strlen(name);
    const char *data;

    for (const struct tw_value *item = tw_value_first(env); item; item = tw_value_next(item)) {
        if (tw_value_bytes(item, &data, NULL) < TW_ERROR && strncmp(data, name, length) == 0 &&
            data[length] == '=')
            return item;
    }
    return NULL;
}
