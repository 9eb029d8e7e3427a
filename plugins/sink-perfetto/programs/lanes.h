/*
 * The tree of tracks that programs are drawn on. Each lane is for one program and has its name. It
 * is reused once neither it nor any lane below it is in use, so a program is only ever drawn below
 * its own ancestors.
 */
#ifndef PERFETTO_LANES_H
#define PERFETTO_LANES_H

#include "trace/writer.h"

#include <tracewire/sdk/base/array.h>

/* The lanes right below another that are for one program. */
struct lane_group {
    uint64_t program; /* a hash of its name */
    TW_ARRAY(struct lane *) lanes;
    uint32_t first_free; /* every lane before this one has holders */
};

/* All zeros but `track` is the root of an empty tree. */
struct lane {
    uint64_t track;
    int64_t free_at; /* the end of all that is drawn on it and below it */
    size_t holders;  /* processes, and lanes right below that have holders */
    struct lane *parent;
    TW_ARRAY(struct lane_group) groups;
    uint32_t group, index; /* its place among its parent's */
    uint32_t depth;
};

/* Frees all that is below a root. */
void lane_finish(struct lane *root);

/* Holds that program's first lane below `parent` that is free by then. NULL without memory. */
struct lane *lane_take(struct lane *parent, struct writer *writer, const char *program,
                       int64_t time);

/* Keep a lane and those above it from being reused, and end that. Both take NULL. */
void lane_hold(struct lane *lane);
void lane_release(struct lane *lane, int64_t time);

#endif
