/* Goes through a value, and searches each text in the way that its place calls for. */
#ifndef TW_REDACT_WALK_H
#define TW_REDACT_WALK_H

#include "message/layout.h"
#include "runtime/redact/finder.h"

/* Adds the secrets in a field of a message to the finder's. */
void walk_field(struct finder *finder, const struct tw_value *field);

/*
 * The same few paths and variables come again and again, so the finder recalls those that hide
 * nothing, by this hash. It covers the key and the state, and holds until a new secret is known.
 */
static inline uint64_t walk_hash(const struct finder *finder, const struct tw_value *value,
                                 unsigned place)
{
    uint64_t hash = finder->known.changes << 4 | place, word;

    for (const char *at = (const char *)value, *end = at + value->size; at < end; at += 8) {
        memcpy(&word, at, sizeof(word));
        hash = ((hash << 23 | hash >> 41) + word) * 0x9e3779b97f4a7c15U;
    }
    return hash ^ hash >> 32;
}

/* Whether a field is known to hide nothing. */
static inline bool walk_can_skip(const struct finder *finder, const struct tw_value *field)
{
    return field->type < TW_TYPE_BYTES ||
           (field->type == TW_TYPE_BYTES && finder_recalls(finder, walk_hash(finder, field, 0)));
}

#endif
