#include "runtime/redact/rewrite.h"

#include "message/layout.h"

#include <tracewire/names.h>

static int compare_starts(const void *left, const void *right)
{
    return TW_ARRAY_ORDER(((const struct slice *)left)->start,
                          ((const struct slice *)right)->start);
}

/* Takes the next secret together with all that overlap it. */
static struct slice take_secret(struct rewriter *rewriter)
{
    struct slice secret = *rewriter->next++;

    for (; rewriter->next < rewriter->end && rewriter->next->start <= secret.end; rewriter->next++)
        secret.end = rewriter->next->end > secret.end ? rewriter->next->end : secret.end;
    return secret;
}

static bool has_secret(const struct rewriter *rewriter, struct slice text)
{
    return rewriter->next < rewriter->end && rewriter->next->start <= text.end;
}

/* Takes a name from `variables` for each mark that the text has already, and keeps it or not. */
static void pass_marks(struct tw_buffer *kept, struct slice text, const char **variables)
{
    const char *mark;

    while ((mark = memmem(text.start, slice_length(text), TW_REDACTED_MARK,
                          strlen(TW_REDACTED_MARK)))) {
        size_t length = strcspn(*variables, ",");

        if (kept)
            tw_buffer_printf(kept, "%.*s,", (int)length, *variables);
        *variables += length + ((*variables)[length] == ',');
        text.start = mark + strlen(TW_REDACTED_MARK);
    }
}

static void add_visible(struct rewriter *rewriter, struct slice text, const char **variables)
{
    tw_buffer_add(&rewriter->text, text.start, slice_length(text));
    pass_marks(&rewriter->variables, text, variables);
}

/* An entry of the environment need not name itself. */
static void add_mark(struct rewriter *rewriter, struct slice secret, struct slice own_name,
                     const char **variables)
{
    const char *variable = known_values_variable(rewriter->known, secret);

    if (slice_is_in(secret, TW_REDACTED_MARK)) {
        add_visible(rewriter, secret, variables);
        return;
    }
    tw_buffer_add_string(&rewriter->text, TW_REDACTED_MARK);
    tw_buffer_add_string(&rewriter->variables, slice_is_in(own_name, variable) ? "" : variable);
    tw_buffer_add_char(&rewriter->variables, ',');
    pass_marks(NULL, secret, variables);
}

static void rewrite_text(struct rewriter *rewriter, const struct tw_value *value, struct slice text,
                         bool is_variable)
{
    struct slice own_name = slice_until(text, is_variable ? slice_find(text, "=") : text.start);
    const char *variables = tw_value_variables(value), *reason = tw_value_reason(value);
    struct tw_buffer *names = &rewriter->variables;

    rewriter->text.length = names->length = 0;
    while (has_secret(rewriter, text)) {
        struct slice secret = take_secret(rewriter);

        add_visible(rewriter, slice_until(text, secret.start), &variables);
        add_mark(rewriter, secret, own_name, &variables);
        text.start = secret.end;
    }
    add_visible(rewriter, text, &variables);
    while (names->length > 0 && names->data[names->length - 1] == ',')
        names->length--;
    tw_build_redacted(rewriter->builder, tw_value_key(value, NULL),
                      tw_buffer_string(&rewriter->text),
                      rewriter->text.failed ? 0 : rewriter->text.length, tw_buffer_string(names));
    tw_build_mark(rewriter->builder, TW_REDACTED,
                  !*reason && tw_value_state(value) == TW_PARTIAL ? "cut" : reason);
}

static void rewrite_value(struct rewriter *rewriter, const struct tw_value *value, bool is_variable)
{
    const char *key = value->key, *text;
    size_t length;

    if (rewriter->next == rewriter->end ||
        rewriter->next->start >= (const char *)value + value->size) {
        build_copy_at_same_depth(rewriter->builder, value);
    } else if (tw_value_text(value, &text, &length) < TW_ERROR) {
        rewrite_text(rewriter, value, (struct slice){text, text + length}, is_variable);
    } else {
        (tw_value_type(value) == TW_TYPE_MAP ? tw_build_map : tw_build_list)(rewriter->builder,
                                                                             key);
        is_variable = strcmp(key, TW_FIELD_ENV) == 0;
        for (const struct tw_value *item = value_first(value); item; item = value_next(item))
            rewrite_value(rewriter, item, is_variable);
        tw_build_close(rewriter->builder);
        tw_build_mark(rewriter->builder, tw_value_state(value), tw_value_reason(value));
    }
}

const struct tw_message *rewrite_field(struct rewriter *rewriter, struct finder *finder,
                                       const struct tw_value *field)
{
    /* A value's texts lie in memory in the order of a walk. */
    TW_ARRAY_SORT(&finder->secrets, compare_starts);
    rewriter->known = &finder->known;
    rewriter->next = finder->secrets.items;
    rewriter->end = rewriter->next + finder->secrets.count;
    tw_build_begin(rewriter->builder, TW_CLASS_EVENT, "");
    rewrite_value(rewriter, field, false);
    return tw_build_finish(rewriter->builder);
}

void rewriter_finish(struct rewriter *rewriter)
{
    tw_builder_destroy(rewriter->builder);
    tw_buffer_finish(&rewriter->text);
    tw_buffer_finish(&rewriter->variables);
}
