#include <tracewire/redact.h>

#include "runtime/redact/command_line.h"
#include "runtime/redact/rewrite.h"
#include "runtime/redact/shapes.h"
#include "runtime/redact/walk.h"

#define LIST_SLOTS    61
#define MAX_KEPT_LIST (128 << 10)

/* Most programs pass their environment on unchanged, so the outcome for recent lists is kept. */
struct kept_list {
    struct tw_buffer bytes;
    uint64_t changes;                  /* of the known values, at that time */
    const struct tw_message *redacted; /* NULL if it hides nothing */
};

struct tw_redactor {
    struct finder finder;
    struct rewriter rewriter;
    struct tw_builder *builder;
    struct kept_list lists[LIST_SLOTS];
};

struct tw_redactor *tw_redactor_create(void)
{
    struct tw_redactor *redactor = calloc(1, sizeof(*redactor));

    if (redactor && (redactor->builder = tw_builder_create()) &&
        (redactor->rewriter.builder = tw_builder_create())) {
        command_line_prepare(&redactor->finder);
        return redactor;
    }
    tw_redactor_destroy(redactor);
    return NULL;
}

void tw_redactor_destroy(struct tw_redactor *redactor)
{
    if (!redactor)
        return;
    for (size_t i = 0; i < LIST_SLOTS; i++) {
        tw_buffer_finish(&redactor->lists[i].bytes);
        tw_message_unref(redactor->lists[i].redacted);
    }
    finder_finish(&redactor->finder);
    rewriter_finish(&redactor->rewriter);
    tw_builder_destroy(redactor->builder);
    free(redactor);
}

int tw_redactor_add(struct tw_redactor *redactor, const char *pattern)
{
    redactor->finder.known.changes++;
    if (strcmp(pattern, TW_REDACT_SECRETS) == 0) {
        redactor->finder.finds_usual = true;
        shapes_prepare(&redactor->finder);
        return 0;
    }
    if (!*pattern || *pattern == '@' || strchr(pattern, '='))
        return -EINVAL;
    return strings_append(&redactor->finder.patterns, pattern);
}

/* Returns a message that holds the redacted field, or NULL if it hides nothing. */
static const struct tw_message *redact_field(struct tw_redactor *redactor,
                                             const struct tw_value *field)
{
    struct finder *finder = &redactor->finder;
    const struct tw_message *redacted;

    finder->secrets.count = 0;
    walk_field(finder, field);
    if (!finder->secrets.count)
        return NULL;
    redacted = rewrite_field(&redactor->rewriter, finder, field);
    finder->known.failed |= !redacted;
    return redacted;
}

static const struct tw_message *redact_list(struct tw_redactor *redactor,
                                            const struct tw_value *list)
{
    struct kept_list *kept = &redactor->lists[(list->size / 8 + list->key[0]) % LIST_SLOTS];

    if (kept->changes != redactor->finder.known.changes || kept->bytes.length != list->size ||
        memcmp(kept->bytes.data, list, list->size) != 0) {
        tw_message_unref(kept->redacted);
        kept->changes = redactor->finder.known.changes;
        kept->redacted = redact_field(redactor, list);
        tw_buffer_clear(&kept->bytes);
        tw_buffer_add(&kept->bytes, list, list->size);
    }
    return kept->redacted ? tw_message_ref(kept->redacted) : NULL;
}

static void copy_fields(struct tw_builder *builder, const struct tw_value *field,
                        const struct tw_value *end)
{
    for (; field != end; field = value_next(field))
        build_copy_at_same_depth(builder, field);
}

/* Builds all of a redacted copy and returns true, if the message hides anything. */
static bool redact_fields(struct tw_redactor *redactor, const struct tw_message *message)
{
    const struct tw_value *first = value_first(tw_message_fields(message)), *uncopied = first;

    for (const struct tw_value *field = first; field; field = value_next(field)) {
        if (walk_can_skip(&redactor->finder, field))
            continue;

        const struct tw_message *redacted =
            field->type == TW_TYPE_LIST && field->size <= MAX_KEPT_LIST
                ? redact_list(redactor, field)
                : redact_field(redactor, field);
        if (!redacted)
            continue;
        if (uncopied == first)
            tw_build_begin_from(redactor->builder, message);
        copy_fields(redactor->builder, uncopied, field);
        copy_fields(redactor->builder, value_first(tw_message_fields(redacted)), NULL);
        tw_message_unref(redacted);
        uncopied = value_next(field);
    }
    if (uncopied != first)
        copy_fields(redactor->builder, uncopied, NULL);
    return uncopied != first;
}

const struct tw_message *tw_redactor_apply(struct tw_redactor *redactor,
                                           const struct tw_message *message)
{
    const struct known_values *known = &redactor->finder.known;
    uint64_t changes = known->changes;
    bool hides = redact_fields(redactor, message);

    /* A copy may stand earlier in the message than the name that gave its secret away. */
    if (known->changes != changes)
        hides = redact_fields(redactor, message);
    /* Once a secret could not be remembered, no later message is safe either. */
    if (known->failed) {
        errno = ENOMEM;
        return NULL;
    }
    return hides ? tw_build_finish(redactor->builder) : tw_message_ref(message);
}
