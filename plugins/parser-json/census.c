#include "census.h"

#include <tracewire/names.h>

#include <string.h>

void census_init(struct census *census, const char *version)
{
    *census = (struct census){
        .has_start = true,
        .explains_gaps = version && strverscmp(version, "1.2") >= 0,
    };
}

void census_add(struct census *census, const struct tw_message *message)
{
    uint64_t id = tw_message_id(message);

    if (!id) {
        census->has_start |= tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE);
        return;
    }
    /* The end record does not name a filter on these. */
    if (census->explains_gaps && tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE))
        census->explains_gaps = false;
    if (!census->events++ || id < census->first_id)
        census->first_id = id;
    if (id > census->last_id)
        census->last_id = id;
}

uint64_t census_missing(const struct census *census, const struct tw_message *end)
{
    uint64_t span = census->last_id - (census->has_start ? census->first_id : 1) + 1, lost = 0;

    tw_value_uint(tw_message_get(end, TW_FIELD_LOST), &lost);
    if (!census->events || span <= census->events || lost || tw_message_get(end, TW_FIELD_FILTERED))
        return 0;
    return census->explains_gaps || !census->has_start ? span - census->events : 0;
}
