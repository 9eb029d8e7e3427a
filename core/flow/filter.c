#include "flow/filter.h"

#include <tracewire/names.h>

#include <errno.h>

/* In the order of the bits, and then the name for all of them. */
static const char *const names[] = {
    TW_EVENT_INFO,
    TW_EVENT_WARNING,
    TW_EVENT_ERROR,
    TW_EVENT_NEW_CHILD,
    TW_EVENT_EXEC,
    TW_EVENT_TRACEE_SPAWN,
    TW_EVENT_TRACEE_EXIT,
    TW_EVENT_WAITING,
    TW_EVENT_STDOUT,
    TW_EVENT_NETWORK,
    TW_EVENT_STDERR,
    TW_EVENT_FILE,
    TW_EVENT_TRACE,
    "all",
    NULL,
};

#define NAMED_KINDS (TW_COUNT_OF(names) - 2)

unsigned filter_bit(const char *kind)
{
    /* From the end, where the kind that comes by the million is. */
    for (unsigned i = NAMED_KINDS; i-- > 0;) {
        if (kind[0] == names[i][0] && strcmp(kind, names[i]) == 0)
            return 1U << i;
    }
    return KIND_OTHER;
}

const char *filter_name(unsigned index)
{
    return index < NAMED_KINDS ? names[index] : NULL;
}

static int add_kind(struct kind_set *set, const char *text, size_t length, struct error *error)
{
    struct other_kind kind = {.name = strndup(text, length), .place = error->place};

    if (!kind.name)
        return error_no_memory(error);
    if (strcmp(kind.name, "all") == 0 || filter_bit(kind.name) != KIND_OTHER) {
        set->bits |= strcmp(kind.name, "all") == 0 ? KIND_ALL : filter_bit(kind.name);
    } else if (set->others.count == MAX_OTHER_KINDS) {
        free(kind.name);
        return error_set(error, -EINVAL, "more than %d kinds of event", MAX_OTHER_KINDS);
    } else if (!kind_set_has_other(set, kind.name)) {
        if (TW_ARRAY_ADD(&set->others, kind) == 0)
            return 0;
        free(kind.name);
        return error_no_memory(error);
    }
    free(kind.name);
    return 0;
}

int kind_set_add(struct kind_set *set, const char *text, struct error *error)
{
    int result = 0;

    for (size_t length; !result && *(text += strspn(text, ", ")); text += length) {
        length = strcspn(text, ", ");
        result = add_kind(set, text, length, error);
    }
    return result;
}

bool kind_set_has_other(const struct kind_set *set, const char *kind)
{
    for (uint32_t i = 0; i < set->others.count; i++) {
        if (strcmp(set->others.items[i].name, kind) == 0)
            return true;
    }
    return false;
}

void kind_set_finish(struct kind_set *set)
{
    for (uint32_t i = 0; i < set->others.count; i++)
        free(set->others.items[i].name);
    TW_ARRAY_FINISH(&set->others);
}

int filter_add(struct filter *filter, const char *part, const char *text, struct error *error)
{
    if (strcmp(part, "where") == 0 || strcmp(part, "under") == 0)
        return selection_add(&filter->selection, part, text, error);
    if (strcmp(part, "include") == 0)
        return kind_set_add(&filter->include, text, error);
    if (strcmp(part, "exclude") == 0)
        return kind_set_add(&filter->exclude, text, error);
    filter->has_only = true;
    return kind_set_add(&filter->only, text, error);
}

void filter_finish(struct filter *filter)
{
    kind_set_finish(&filter->only);
    kind_set_finish(&filter->include);
    kind_set_finish(&filter->exclude);
    selection_finish(&filter->selection);
}

bool filter_is_empty(const struct filter *filter)
{
    return !filter->has_only && !filter->include.bits && !filter->exclude.bits &&
           !filter_needs_messages(filter);
}

struct other_kind *filter_other_kind(const struct filter *filter, uint32_t index)
{
    const struct kind_set *sets[] = {&filter->only, &filter->include, &filter->exclude};

    for (size_t i = 0; i < TW_COUNT_OF(sets); index -= sets[i++]->others.count) {
        if (index < sets[i]->others.count)
            return &sets[i]->others.items[index];
    }
    return NULL;
}

unsigned filter_resolve(const struct filter *filter, unsigned default_kinds)
{
    return ((filter->has_only ? filter->only.bits : default_kinds) | filter->include.bits) &
           ~filter->exclude.bits;
}

static bool takes_other(const struct kind_set *set, const char *kind)
{
    return (set->bits & KIND_OTHER) || kind_set_has_other(set, kind);
}

bool filter_passes_other(const struct filter *filter, const struct kind_set *defaults,
                         const char *kind)
{
    return (takes_other(filter->has_only ? &filter->only : defaults, kind) ||
            takes_other(&filter->include, kind)) &&
           !takes_other(&filter->exclude, kind);
}

bool filter_needs_messages(const struct filter *filter)
{
    return filter->selection.where.count || filter->selection.under.count ||
           filter_other_kind(filter, 0);
}

int filter_apply(struct filter *filter, const struct tw_message *message, unsigned kind)
{
    struct other_kind *other;

    for (uint32_t i = 0; kind == KIND_OTHER && (other = filter_other_kind(filter, i)); i++)
        other->is_known = other->is_known || strcmp(other->name, tw_message_kind(message)) == 0;
    return selection_apply(&filter->selection, message);
}

void filter_explain(const struct filter *filter, struct tw_buffer *sentences)
{
    const struct other_kind *other;

    for (uint32_t i = 0; (other = filter_other_kind(filter, i)); i++) {
        if (!other->is_known)
            tw_buffer_printf(sentences,
                             "no event was of the kind '%s', and no plugin declares it%c",
                             other->name, '\0');
    }
    coverage_explain(&filter->selection.coverage, sentences);
}
