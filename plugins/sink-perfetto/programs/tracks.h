/*
 * The tree of tracks that programs are drawn on. Each track is for one program and has its name. It
 * is reused once neither it nor any track below it is in use, so a program is only ever drawn below
 * its own ancestors.
 */
#ifndef PERFETTO_TRACKS_H
#define PERFETTO_TRACKS_H

#include "trace/writer.h"

#include <tracewire/sdk/base/array.h>

/* The tracks right below another that are for one program. */
struct track_group {
    uint64_t program; /* a hash of its name */
    TW_ARRAY(struct track *) tracks;
    uint32_t first_free; /* every track before this one has holders */
};

/* All zeros but `uuid` is the root of an empty tree. */
struct track {
    uint64_t uuid;
    int64_t free_at; /* the end of all that is drawn on it and below it */
    size_t holders;  /* processes, and tracks right below that have holders */
    struct track *parent;
    TW_ARRAY(struct track_group) groups;
    uint32_t group, index; /* its place among its parent's */
    uint32_t depth;
};

/* Frees all that is below a root. */
void track_finish(struct track *root);

/*
 * Holds that program's first track below `parent` that is free by then. NULL without memory. One
 * that jumps the queue takes the last to become free, and leaves the others to earlier programs.
 */
struct track *track_take(struct track *parent, struct writer *writer, const char *program,
                         int64_t time, bool jumps_queue);

/* Keep a track and those above it from being reused, and end that. Both take NULL. */
void track_hold(struct track *track);
void track_release(struct track *track, int64_t time);

#endif
