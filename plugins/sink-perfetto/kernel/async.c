#include "kernel/async.h"

#include "trace/annotate.h"
#include "trace/entry.h"
#include "trace/schema.h"

#include <tracewire/sdk/base/hash.h>

#include <errno.h>
#include <stdlib.h>

#define TRACK_LIMIT   65536
#define OVERLAP_LIMIT 1024 /* sections of one name that are open at once */

/* The viewer shows the tracks of one name as one, with a row for each overlapping section. */
struct async_track {
    uint64_t track;
    int64_t time; /* nothing more is drawn before this */
    bool is_busy;
};

void async_finish(struct async *async)
{
    entry_free_all(&async->tracks);
    tw_idmap_finish(&async->open);
}

static uint64_t hash_track(const struct async_key *key)
{
    return tw_hash_add(tw_hash_bytes(key->track, key->track_length), (uint32_t)key->pid);
}

static uint64_t hash_section(const struct async_key *key)
{
    return tw_hash_add(hash_track(key), tw_hash_bytes(key->cookie, key->cookie_length));
}

static struct async_track *find_free_track(struct async *async, struct writer *writer,
                                           const struct async_key *key, uint64_t parent,
                                           int64_t time)
{
    uint64_t hash = hash_track(key);

    for (uint64_t row = 0; row < OVERLAP_LIMIT; row++) {
        struct async_track *track = tw_idmap_get_ptr(&async->tracks, hash + row);

        if (track && (track->is_busy || track->time > time))
            continue;
        if (track || async->tracks.count == TRACK_LIMIT)
            return track;
        track = entry_add(&async->tracks, hash + row, sizeof(*track), writer);
        tw_buffer_add(writer_text(writer), key->track, key->track_length);
        if (track)
            track->track = writer_add_track(writer, parent, tw_buffer_string(&writer->text), 0);
        return track;
    }
    return NULL;
}

int async_begin(struct async *async, struct writer *writer, const struct async_key *key,
                uint64_t parent, int64_t time)
{
    struct async_track *track;

    async_end(async, writer, key, time, "its end was not seen");
    track = find_free_track(async, writer, key, parent, time);
    if (!track)
        return -E2BIG;
    if (tw_idmap_put_ptr(&async->open, hash_section(key), track) < 0) {
        writer->failed = true;
        return -ENOMEM;
    }
    track->is_busy = true;
    track->time = time;
    writer_open_event(writer, EVENT_SLICE_BEGIN, track->track, time);
    return 0;
}

static void end_slice(struct async_track *track, struct writer *writer, int64_t time,
                      const char *why)
{
    track->is_busy = false;
    if (track->time < time)
        track->time = time;
    writer_open_event(writer, EVENT_SLICE_END, track->track, track->time);
    if (why)
        annotate_string(writer, "ended", why);
    writer_close(writer);
}

int async_end(struct async *async, struct writer *writer, const struct async_key *key, int64_t time,
              const char *why)
{
    struct async_track *track = tw_idmap_remove_ptr(&async->open, hash_section(key));

    if (!track)
        return -ENOENT;
    end_slice(track, writer, time, why);
    return 0;
}

void async_end_slices(struct async *async, struct writer *writer, int64_t time, const char *why)
{
    struct async_track *track;

    for (size_t cursor = 0; (track = tw_idmap_next_ptr(&async->open, &cursor, NULL));)
        end_slice(track, writer, time, why);
    tw_idmap_finish(&async->open);
}
