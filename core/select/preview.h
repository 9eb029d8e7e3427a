/* The core's side of a preview: the filters' expressions, applied to values that are partly known.
 */
#ifndef TW_PREVIEW_H
#define TW_PREVIEW_H

#include "select/selection.h"

/* When a source's trace began, once it has sent a message with a time. */
struct time_origin {
    bool is_known;
    int64_t time_ns;
};

/* A preview in which no sink wants anything yet. NULL without memory. `origin` is borrowed. */
struct tw_preview *preview_create(const struct time_origin *origin);

/* Adds a sink that wants events of that kind if all these expressions hold. There must be one. */
int preview_add_sink(struct tw_preview *preview, const struct expressions *where, const char *kind);

#endif
