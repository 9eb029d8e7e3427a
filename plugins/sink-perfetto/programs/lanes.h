/*
 * The tree of tracks that programs are drawn on. A lane is reused once neither it nor any lane
 * below it is in use, so a program is only ever drawn below its own ancestors.
 */
#ifndef PERFETTO_LANES_H
#define PERFETTO_LANES_H

#include "trace/writer.h"

#include <tracewire/sdk/base/array.h>

/* All zeros but `track` is the root of an empty tree. */
struct lane {
    uint64_t track;
    int64_t free_at; /* the end of all that is drawn on it and below it */
    size_t holders;  /* processes, and lanes right below that have holders */
    struct lane *parent;
    TW_ARRAY(struct lane *) children;
    uint32_t first_free; /* every child before this one has holders */
    uint32_t index;
    uint32_t depth;
};

/* Frees all that is below a root. */
void lane_finish(struct lane *root);

/* Holds the first lane below `parent` that is free from that time on. NULL without memory. */
struct lane *lane_take(struct lane *parent, struct writer *writer, int64_t time);

/* Keep a lane and those above it from being reused, and end that. Both take NULL. */
void lane_hold(struct lane *lane);
void lane_release(struct lane *lane, int64_t time);

#endif
