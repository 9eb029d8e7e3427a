#include "select/selection.h"

#include <tracewire/names.h>

#include <errno.h>

static void expressions_finish(struct expressions *expressions)
{
    for (uint32_t i = 0; i < expressions->count; i++)
        tw_expression_destroy(expressions->items[i]);
    TW_ARRAY_FINISH(expressions);
}

void selection_finish(struct selection *selection)
{
    expressions_finish(&selection->where);
    expressions_finish(&selection->under);
    tw_buffer_finish(&selection->flags);
    subtree_finish(&selection->subtree);
    coverage_finish(&selection->coverage);
}

static int add_flag(struct tw_buffer *flags, const char *part, const char *text)
{
    struct error escaped = {0};

    error_set(&escaped, 0, "%s", text);
    tw_buffer_printf(flags, "%s--%s '", flags->length ? " " : "", part);
    for (const char *at = escaped.text; *at; at++)
        tw_buffer_add(flags, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    tw_buffer_add_char(flags, '\'');
    tw_buffer_string(flags);
    return flags->failed ? -ENOMEM : 0;
}

int selection_add(struct selection *selection, const char *part, const char *text,
                  struct error *error)
{
    struct expressions *list = strcmp(part, "where") == 0 ? &selection->where : &selection->under;
    struct tw_expression *expression = expression_create(text, part, error);

    if (!expression)
        return -EINVAL;
    if (add_flag(&selection->flags, part, text) || TW_ARRAY_ADD(list, expression)) {
        tw_expression_destroy(expression);
        return error_no_memory(error);
    }
    coverage_watch(&selection->coverage, expression);
    return 0;
}

/* Whether any of them gives that result. */
static bool any_gives(const struct expressions *expressions, const struct tw_message *message,
                      int result)
{
    for (uint32_t i = 0; i < expressions->count; i++) {
        if (tw_expression_test(expressions->items[i], message) == result)
            return true;
    }
    return false;
}

int selection_apply(struct selection *selection, const struct tw_message *message)
{
    bool is_event = tw_message_class(message) == TW_CLASS_EVENT;
    int is_under = 1;

    if (is_event && selection->coverage.unanswered.count)
        coverage_note_event(&selection->coverage, message);
    if (selection->under.count)
        is_under = subtree_follow(&selection->subtree, message,
                                  tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) &&
                                      any_gives(&selection->under, message, 1));
    selection->hides = is_event && (!is_under || any_gives(&selection->where, message, 0));
    return is_under < 0 ? is_under : 0;
}

static bool any_reads_field(const struct expressions *expressions, const char *field)
{
    for (uint32_t i = 0; i < expressions->count; i++) {
        for (uint32_t j = 0; j < expressions->items[i]->steps.count; j++) {
            if (path_reads_field(&expressions->items[i]->steps.items[j].comparison.path, field))
                return true;
        }
    }
    return false;
}

bool selection_reads_field(const struct selection *selection, const char *field)
{
    return any_reads_field(&selection->where, field) || any_reads_field(&selection->under, field);
}
