/* Asynchronous sections of markers, which may overlap and may end on another thread. */
#ifndef PERFETTO_ASYNC_H
#define PERFETTO_ASYNC_H

#include "trace/writer.h"

#include <tracewire/sdk/base/idmap.h>

/* All zeros is empty. */
struct async {
    struct tw_idmap tracks; /* owns them; by process, name and how many were busy before it */
    struct tw_idmap open;   /* the same, by process, name and cookie, while a section is open */
};

/* What pairs a section's beginning with its end. The texts have no NUL after them. */
struct async_key {
    int32_t pid;
    const char *track, *cookie;
    size_t track_length, cookie_length;
};

void async_finish(struct async *async);

/*
 * Opens the event that begins a section, on a track below `parent`. Returns 0, -ENOMEM, or -E2BIG
 * if there are too many tracks.
 */
int async_begin(struct async *async, struct writer *writer, const struct async_key *key,
                uint64_t parent, int64_t time);

/* Ends a section. Returns 0, or -ENOENT if it is not open. `why` may be NULL. */
int async_end(struct async *async, struct writer *writer, const struct async_key *key, int64_t time,
              const char *why);

/* Ends every open section, saying why. */
void async_end_slices(struct async *async, struct writer *writer, int64_t time, const char *why);

#endif
