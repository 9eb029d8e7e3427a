#include "programs/tracks.h"

#include <tracewire/sdk/base/hash.h>

#include <stdlib.h>

/* Deeper programs sit beside their parent. One that respawns itself would nest without end. */
#define DEPTH_LIMIT 32

/* Below one track, only this many programs get tracks of their own. The rest share some. */
#define GROUP_LIMIT 16
#define OTHERS      "other programs"

void track_finish(struct track *root)
{
    for (uint32_t i = 0; i < root->groups.count; i++) {
        struct track_group *group = &root->groups.items[i];

        for (uint32_t j = 0; j < group->tracks.count; j++) {
            track_finish(group->tracks.items[j]);
            free(group->tracks.items[j]);
        }
        TW_ARRAY_FINISH(&group->tracks);
    }
    TW_ARRAY_FINISH(&root->groups);
}

static struct track_group *find_group(struct track *parent, const char *program)
{
    uint64_t hash = tw_hash_bytes(program, strlen(program));
    uint32_t i = 0;

    while (i < parent->groups.count && i < GROUP_LIMIT && parent->groups.items[i].program != hash)
        i++;
    if (i == parent->groups.count &&
        TW_ARRAY_ADD(&parent->groups, (struct track_group){.program = hash}) < 0)
        return NULL;
    return &parent->groups.items[i];
}

/* Its name is "cc", "cc (2)" and so on, since the viewer would merge siblings of the same name. */
static struct track *add_track(struct track *parent, struct track_group *group,
                               struct writer *writer, const char *program)
{
    struct tw_buffer *name = writer_text(writer);
    struct track *track = malloc(sizeof(*track));

    if (!track || TW_ARRAY_ADD(&group->tracks, track) < 0) {
        free(track);
        return NULL;
    }
    *track = (struct track){
        .parent = parent,
        .group = (uint32_t)(group - parent->groups.items),
        .index = group->tracks.count - 1,
        .depth = parent->depth + 1,
    };
    tw_buffer_add_string(name, track->group == GROUP_LIMIT ? OTHERS : program);
    if (track->index > 0)
        tw_buffer_printf(name, " (%u)", track->index + 1);
    track->uuid = writer_add_track(writer, parent->uuid, tw_buffer_string(name),
                                   (int32_t)((track->group << 24) + track->index + 1));
    return track;
}

struct track *track_take(struct track *parent, struct writer *writer, const char *program,
                         int64_t time, bool jumps_queue)
{
    struct track *track = NULL;
    struct track_group *group;

    if (parent->depth == DEPTH_LIMIT)
        parent = parent->parent;
    group = find_group(parent, program);
    if (!group)
        return NULL;
    while (group->first_free < group->tracks.count &&
           group->tracks.items[group->first_free]->holders > 0)
        group->first_free++;
    for (uint32_t i = group->first_free; i < group->tracks.count && (jumps_queue || !track); i++) {
        struct track *each = group->tracks.items[i];

        if (each->holders == 0 && each->free_at <= time &&
            (!track || each->free_at > track->free_at))
            track = each;
    }
    if (!track)
        track = add_track(parent, group, writer, program);
    track_hold(track);
    return track;
}

void track_hold(struct track *track)
{
    while (track && track->holders++ == 0)
        track = track->parent;
}

void track_release(struct track *track, int64_t time)
{
    for (; track; track = track->parent) {
        if (track->free_at < time)
            track->free_at = time;
        time = track->free_at;
        if (--track->holders > 0)
            return;
        if (track->parent && track->parent->groups.items[track->group].first_free > track->index)
            track->parent->groups.items[track->group].first_free = track->index;
    }
}
