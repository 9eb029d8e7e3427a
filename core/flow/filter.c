#include "flow/filter.h"

#include <stdio.h>
#include <string.h>

#include <tracewire/names.h>

#include <tracewire/sdk/base/array.h>

/* In the order of the bits, and then the name for all of them. */
static const char *const names[] = {
    TW_EVENT_INFO,
    TW_EVENT_WARNING,
    TW_EVENT_ERROR,
    TW_EVENT_NEW_CHILD,
    TW_EVENT_EXEC,
    TW_EVENT_TRACEE_SPAWN,
    TW_EVENT_TRACEE_EXIT,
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

int filter_parse(const char *text, unsigned *kinds, struct error *error)
{
    while (*(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ", ");
        char name[64];

        snprintf(name, sizeof(name), "%.*s", (int)length, text);
        if (strcmp(name, "all") == 0)
            *kinds |= KIND_ALL;
        else if (filter_bit(name) != KIND_OTHER)
            *kinds |= filter_bit(name);
        else
            return error_unknown(error, "event kind", name, names);
        text += length;
    }
    return 0;
}

int filter_add(struct filter *filter, const char *part, const char *text, struct error *error)
{
    if (strcmp(part, "include") == 0)
        return filter_parse(text, &filter->include, error);
    if (strcmp(part, "exclude") == 0)
        return filter_parse(text, &filter->exclude, error);
    filter->has_only = true;
    return filter_parse(text, &filter->only, error);
}

bool filter_is_empty(const struct filter *filter)
{
    return !filter->has_only && !filter->include && !filter->exclude;
}

unsigned filter_resolve(const struct filter *filter, unsigned default_kinds)
{
    return ((filter->has_only ? filter->only : default_kinds) | filter->include) & ~filter->exclude;
}
