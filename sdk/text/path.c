#include <tracewire/sdk/text/path.h>

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/describe.h>

#include <stdlib.h>

static const struct tw_value *find_in_list(const struct tw_value *list, const char *path)
{
    const struct tw_value *item = tw_value_first(list);
    char *rest;
    unsigned long index = strtoul(path, &rest, 10);

    if (*path < '0' || *path > '9' || (*rest && *rest != '.'))
        return NULL;
    for (; item && index > 0; index--)
        item = tw_value_next(item);
    return *rest ? tw_path_find(item, rest + 1) : item;
}

const struct tw_value *tw_path_find(const struct tw_value *root, const char *path)
{
    size_t path_length = strlen(path);

    if (tw_value_type(root) == TW_TYPE_LIST)
        return find_in_list(root, path);
    for (const struct tw_value *item = tw_value_first(root); item; item = tw_value_next(item)) {
        const struct tw_value *found;
        size_t length;
        const char *key = tw_value_key(item, &length);

        if (length > path_length || memcmp(key, path, length) != 0)
            continue;
        if (length == path_length)
            return item;
        if (path[length] == '.' && (found = tw_path_find(item, path + length + 1)))
            return found;
    }
    return NULL;
}

/* TW_WRONG_TYPE means that the path names no number of the envelope. */
static int envelope_int(const struct tw_message *message, const char *path, int64_t *out)
{
    uint64_t id;
    int32_t pid;

    if (strcmp(path, "time_ns") == 0)
        return tw_message_time(message, out);
    if (strcmp(path, "source") == 0) {
        *out = tw_message_source(message);
    } else if (strcmp(path, "pid") == 0) {
        if (tw_message_pid(message, &pid) != TW_OK)
            return TW_ABSENT;
        *out = pid;
    } else if (strcmp(path, "id") == 0 && tw_message_id(message)) {
        *out = (int64_t)tw_message_id(message);
    } else if (strcmp(path, "parent.id") == 0 && tw_message_parent(message, &id) != TW_LINK_NONE) {
        *out = (int64_t)id;
    } else {
        return TW_WRONG_TYPE;
    }
    return TW_OK;
}

int tw_path_int(const struct tw_message *message, const char *path, int64_t *out)
{
    int state = envelope_int(message, path, out);

    if (state != TW_WRONG_TYPE)
        return state;
    return tw_value_int(tw_path_find(tw_message_fields(message), path), out);
}

static int add_program(const struct tw_value *filename, struct tw_buffer *out)
{
    const char *text;
    int state = tw_value_bytes(filename, &text, NULL);

    if (state < TW_ERROR)
        tw_buffer_add_string(out, tw_word_basename(text));
    return state;
}

static int add_variable(const struct tw_value *env, const char *name, struct tw_buffer *out)
{
    size_t skip = strlen(name) + 1;

    for (const struct tw_value *item = tw_value_first(env); item; item = tw_value_next(item)) {
        const char *text;
        size_t length;
        int state = tw_value_bytes(item, &text, &length);

        if (state < TW_ERROR && tw_word_starts_with(text, name) && text[skip - 1] == '=') {
            tw_buffer_add(out, text + skip, length - skip);
            return state;
        }
    }
    return TW_ABSENT;
}

int tw_path_text(const struct tw_message *message, const char *path, struct tw_buffer *out)
{
    const struct tw_value *value;
    const char *text;
    size_t length;
    int64_t number;
    int state = envelope_int(message, path, &number);

    if (state == TW_OK)
        tw_buffer_add_int(out, number);
    if (state != TW_WRONG_TYPE)
        return state;
    if (strcmp(path, "kind") == 0) {
        tw_buffer_add_string(out, tw_message_kind(message));
        return TW_OK;
    }
    value = tw_path_find(tw_message_fields(message), path);
    if (!value && strcmp(path, "program") == 0)
        return add_program(tw_message_get(message, TW_FIELD_FILENAME), out);
    if (!value && tw_word_starts_with(path, "env."))
        return add_variable(tw_message_get(message, TW_FIELD_ENV), path + strlen("env."), out);
    if (tw_value_bytes(value, &text, &length) < TW_ERROR)
        tw_buffer_add(out, text, length);
    else if (tw_value_state(value) < TW_ERROR)
        tw_describe_value(out, value);
    return tw_value_state(value);
}
