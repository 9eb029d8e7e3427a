#include "flow/redactor.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include <tracewire/names.h>

#define MAX_NAME 255
/* A shorter value, or a path, would turn up by chance in text that is no secret. */
#define MIN_REMEMBERED_LENGTH 8
#define MAX_REMEMBERED        64

static const char *const secret_words[] = {
    "TOKEN",   "SECRET", "PASSWORD",    "PASSWD",     "PASSPHRASE", "CREDENTIAL",
    "API_KEY", "APIKEY", "PRIVATE_KEY", "ACCESS_KEY", "API-KEY",
};

static bool pattern_matches(const char *pattern, const char *name)
{
    if (strcmp(pattern, REDACT_SECRETS) != 0)
        return fnmatch(pattern, name, 0) == 0;
    for (size_t i = 0; i < TW_COUNT_OF(secret_words); i++) {
        if (strcasestr(name, secret_words[i]))
            return true;
    }
    return false;
}

static bool name_matches(const struct redactor *redactor, const char *start, const char *end)
{
    char name[MAX_NAME + 1];

    if (end - start > MAX_NAME)
        start = end - MAX_NAME;
    memcpy(name, start, end - start);
    name[end - start] = '\0';
    for (size_t i = 0; name[0] && i < redactor->patterns->count; i++) {
        if (pattern_matches(redactor->patterns->items[i], name))
            return true;
    }
    return false;
}

/* Whether the word before that `=` is a hidden name: NAME, -DNAME, --NAME or --env=NAME. */
static bool assigns_secret(const struct redactor *redactor, const char *text, const char *equals)
{
    const char *start = equals;

    while (start > text && start[-1] && !strchr(" \t\n=;&|('\",:?/", start[-1]))
        start--;
    if (name_matches(redactor, start, equals))
        return true;
    if (*start != '-')
        return false;
    return start + 2 < equals &&
           (name_matches(redactor, start + 2, equals) || name_matches(redactor, start + 1, equals));
}

/* Where the value of the first hidden NAME=value starts, or NULL. */
static const char *find_assignment(const struct redactor *redactor, const char *text, size_t length,
                                   bool is_variable)
{
    const char *end = text + length, *equals = memchr(text, '=', length);

    /* A variable's name may hold any byte at all. */
    if (equals && is_variable && name_matches(redactor, text, equals))
        return equals + 1;
    for (; equals; equals = memchr(equals + 1, '=', end - equals - 1)) {
        if (assigns_secret(redactor, text, equals))
            return equals + 1;
    }
    return NULL;
}

static bool remember(struct redactor *redactor, const char *value)
{
    struct strings *values = &redactor->values;
    char *copy;

    if (strlen(value) < MIN_REMEMBERED_LENGTH || value[0] == '/' || strings_contain(values, value))
        return true;
    if (values->count < MAX_REMEMBERED)
        return strings_append(values, value) == 0;
    copy = strdup(value);
    if (!copy)
        return false;
    /* The first half stays, as those come from the starting environment. */
    redactor->next_evicted = (redactor->next_evicted + 1) % (MAX_REMEMBERED / 2);
    free(values->items[MAX_REMEMBERED / 2 + redactor->next_evicted]);
    values->items[MAX_REMEMBERED / 2 + redactor->next_evicted] = copy;
    return true;
}

static bool remember_environment(struct redactor *redactor, const struct tw_value *env)
{
    for (const struct tw_value *item = tw_value_first(env); item; item = tw_value_next(item)) {
        const char *text, *equals;

        if (tw_value_bytes(item, &text, NULL) != TW_OK || !(equals = strchr(text, '=')))
            continue;
        if (name_matches(redactor, text, equals) && !remember(redactor, equals + 1))
            return false;
    }
    return true;
}

/* Whether bytes hold a secret; if so, `shown` is how many come before the first. */
static bool find_secret(const struct redactor *redactor, const struct tw_value *value,
                        bool is_variable, size_t *shown)
{
    const char *text, *first;
    size_t length;

    if (tw_value_bytes(value, &text, &length) >= TW_ERROR)
        return false;
    first = find_assignment(redactor, text, length, is_variable);
    for (size_t i = 0; i < redactor->values.count; i++) {
        const char *secret = redactor->values.items[i];
        const char *found = memmem(text, length, secret, strlen(secret));

        if (found && (!first || found < first))
            first = found;
    }
    if (first)
        *shown = first - text;
    return first != NULL;
}

static bool is_environment(const struct tw_value *value)
{
    return strcmp(value->key, TW_FIELD_ENV) == 0;
}

static bool items_hold_secret(const struct redactor *redactor, const struct tw_value *parent)
{
    bool variables = is_environment(parent);
    size_t shown;

    for (const struct tw_value *item = tw_value_first(parent); item; item = tw_value_next(item)) {
        if (find_secret(redactor, item, variables, &shown) || items_hold_secret(redactor, item))
            return true;
    }
    return false;
}

static void copy_items(struct redactor *redactor, const struct tw_value *parent)
{
    struct tw_builder *builder = redactor->builder;
    bool variables = is_environment(parent);

    for (const struct tw_value *item = tw_value_first(parent); item; item = tw_value_next(item)) {
        const char *text = "";
        size_t shown;

        if (find_secret(redactor, item, variables, &shown)) {
            tw_value_bytes(item, &text, NULL);
            tw_build_bytes(builder, item->key, text, shown);
            tw_build_mark(builder, TW_REDACTED, NULL);
        } else if (tw_value_count(item) == 0) {
            tw_build_copy(builder, item->key, item);
        } else {
            (item->type == TW_TYPE_MAP ? tw_build_map : tw_build_list)(builder, item->key);
            copy_items(redactor, item);
            tw_build_close(builder);
            tw_build_mark(builder, item->state, tw_value_reason(item));
        }
    }
}

struct tw_message *redactor_apply(struct redactor *redactor, struct tw_message *message)
{
    struct tw_message *copy = NULL;

    if (!redactor->builder)
        redactor->builder = tw_builder_create();
    if (redactor->builder &&
        remember_environment(redactor, tw_message_get(message, TW_FIELD_ENV))) {
        if (!items_hold_secret(redactor, tw_message_fields(message)))
            return message;
        build_begin_like(redactor->builder, message);
        copy_items(redactor, tw_message_fields(message));
        copy = tw_build_finish(redactor->builder);
    }
    tw_message_unref(message);
    return copy;
}

void redactor_finish(struct redactor *redactor)
{
    strings_finish(&redactor->values);
    tw_builder_destroy(redactor->builder);
    redactor->builder = NULL;
}
