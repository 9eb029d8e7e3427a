/*
 * A message is walked twice. The first walk finds the secrets that a name or a flag gives away, and
 * the second their copies, which may stand earlier in the message than the name.
 */
#include <tracewire/redact.h>

#include "message/layout.h"
#include "runtime/redact/finder.h"

#include <tracewire/names.h>

#define NOT_HIDDEN UINT32_MAX

struct tw_redactor {
    struct finder finder;
    struct tw_builder *builder;
    TW_ARRAY(uint32_t) shown; /* for each text of the message, in order: the bytes that may show */
    uint32_t next;            /* where a walk is among those */
};

struct tw_redactor *tw_redactor_create(void)
{
    struct tw_redactor *redactor = calloc(1, sizeof(*redactor));

    if (redactor && (redactor->builder = tw_builder_create()))
        return redactor;
    free(redactor);
    return NULL;
}

void tw_redactor_destroy(struct tw_redactor *redactor)
{
    if (!redactor)
        return;
    finder_finish(&redactor->finder);
    tw_builder_destroy(redactor->builder);
    free(redactor->shown.items);
    free(redactor);
}

int tw_redactor_add(struct tw_redactor *redactor, const char *pattern)
{
    tw_intern_finish(&redactor->finder.harmless_variables);
    if (strcmp(pattern, TW_REDACT_SECRETS) == 0) {
        redactor->finder.finds_usual = true;
        return 0;
    }
    if (!*pattern || *pattern == '@' || strchr(pattern, '='))
        return -EINVAL;
    return strings_append(&redactor->finder.patterns, pattern);
}

static struct span key_of(const struct tw_value *value)
{
    return (struct span){value->key, value->key + value->key_length};
}

/* Whether a value is text that may hold a secret. A few fields only ever hold our own words. */
static bool get_text(const struct tw_value *value, struct span *text)
{
    size_t length;

    if (tw_value_bytes(value, &text->start, &length) >= TW_ERROR)
        return false;
    text->end = text->start + length;
    return !(value->key_length && span_is_in(key_of(value), "syscall clock op plugin") &&
             length < 16 && span_has_only(*text, LETTERS));
}

static void find_named(struct tw_redactor *redactor, const struct tw_value *parent)
{
    struct finder *finder = &redactor->finder;
    struct command_line line = {0};
    struct span text;

    for (const struct tw_value *item = tw_value_first(parent); item; item = tw_value_next(item)) {
        if (!get_text(item, &text)) {
            find_named(redactor, item);
            continue;
        }
        finder->first = NULL;
        if (parent->type == TW_TYPE_LIST && strcmp(parent->key, TW_FIELD_ENV) == 0) {
            finder_scan_variable(finder, text);
        } else {
            if (parent->type == TW_TYPE_MAP)
                finder_scan_member(finder, key_of(item), text,
                                   strcmp(parent->key, TW_FIELD_FIELDS) == 0);
            else
                finder_scan_word(finder, &line, text);
            finder_scan_text(finder, text);
        }
        if (TW_ARRAY_ADD(&redactor->shown,
                         finder->first ? finder->first - text.start : NOT_HIDDEN) < 0)
            finder->error = -ENOMEM;
    }
}

/* Returns whether any text is to be hidden, as a copy or by its name. */
static bool find_copies(struct tw_redactor *redactor, const struct tw_value *parent)
{
    bool is_environment = strcmp(parent->key, TW_FIELD_ENV) == 0, found = false;
    struct span text;

    for (const struct tw_value *item = tw_value_first(parent); item; item = tw_value_next(item)) {
        if (!get_text(item, &text)) {
            found |= find_copies(redactor, item);
            continue;
        }

        uint32_t *shown = &redactor->shown.items[redactor->next++];
        /* The name in PASSWORD=PASSWORD, or in postgres_password=postgres, is no copy. */
        bool only_name_shows = is_environment && *shown != NOT_HIDDEN &&
                               span_find(text, "=") + 1 - text.start == *shown;
        const char *copy = only_name_shows ? NULL
                                           : known_values_find(&redactor->finder.known, text,
                                                               item->state == TW_PARTIAL);

        if (copy && copy - text.start < *shown)
            *shown = copy - text.start;
        found |= *shown != NOT_HIDDEN;
    }
    return found;
}

static void copy_items(struct tw_redactor *redactor, const struct tw_value *parent)
{
    struct tw_builder *builder = redactor->builder;
    struct span text;

    for (const struct tw_value *item = tw_value_first(parent); item; item = tw_value_next(item)) {
        uint32_t shown =
            get_text(item, &text) ? redactor->shown.items[redactor->next++] : NOT_HIDDEN;

        if (shown != NOT_HIDDEN) {
            tw_build_bytes(builder, item->key, text.start, shown);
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

const struct tw_message *tw_redactor_apply(struct tw_redactor *redactor,
                                           const struct tw_message *message)
{
    const struct tw_value *fields = tw_message_fields(message);

    redactor->shown.count = redactor->next = 0;
    find_named(redactor, fields);
    /* Once a secret could not be remembered, no later message is safe either. */
    if (redactor->finder.error) {
        errno = ENOMEM;
        return NULL;
    }
    if (!find_copies(redactor, fields))
        return tw_message_ref(message);
    redactor->next = 0;
    tw_build_begin_from(redactor->builder, message);
    copy_items(redactor, fields);
    return tw_build_finish(redactor->builder);
}
