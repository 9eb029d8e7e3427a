#include "programs/lanes.h"

#include <tracewire/sdk/base/hash.h>

#include <stdlib.h>

/* Deeper programs sit beside their parent. One that respawns itself would nest without end. */
#define DEPTH_LIMIT 32

/* Below one lane, only this many programs get lanes of their own. The rest share some. */
#define GROUP_LIMIT 16
#define OTHERS      "other programs"

void lane_finish(struct lane *root)
{
    for (uint32_t i = 0; i < root->groups.count; i++) {
        struct lane_group *group = &root->groups.items[i];

        for (uint32_t j = 0; j < group->lanes.count; j++) {
            lane_finish(group->lanes.items[j]);
            free(group->lanes.items[j]);
        }
        TW_ARRAY_FINISH(&group->lanes);
    }
    TW_ARRAY_FINISH(&root->groups);
}

static struct lane_group *find_group(struct lane *parent, const char *program)
{
    uint64_t hash = tw_hash_bytes(program, strlen(program));
    uint32_t i = 0;

    while (i < parent->groups.count && i < GROUP_LIMIT && parent->groups.items[i].program != hash)
        i++;
    if (i == parent->groups.count &&
        TW_ARRAY_ADD(&parent->groups, (struct lane_group){.program = hash}) < 0)
        return NULL;
    return &parent->groups.items[i];
}

/* Its name is "cc", "cc (2)" and so on, since the viewer would merge siblings of the same name. */
static struct lane *add_lane(struct lane *parent, struct lane_group *group, struct writer *writer,
                             const char *program)
{
    struct tw_buffer *name = writer_text(writer);
    struct lane *lane = malloc(sizeof(*lane));

    if (!lane || TW_ARRAY_ADD(&group->lanes, lane) < 0) {
        free(lane);
        return NULL;
    }
    *lane = (struct lane){
        .parent = parent,
        .group = (uint32_t)(group - parent->groups.items),
        .index = group->lanes.count - 1,
        .depth = parent->depth + 1,
    };
    tw_buffer_add_string(name, lane->group == GROUP_LIMIT ? OTHERS : program);
    if (lane->index > 0)
        tw_buffer_printf(name, " (%u)", lane->index + 1);
    lane->track = writer_add_track(writer, parent->track, tw_buffer_string(name),
                                   (int32_t)((lane->group << 24) + lane->index + 1));
    return lane;
}

struct lane *lane_take(struct lane *parent, struct writer *writer, const char *program,
                       int64_t time)
{
    struct lane *lane = NULL;
    struct lane_group *group;

    if (parent->depth == DEPTH_LIMIT)
        parent = parent->parent;
    group = find_group(parent, program);
    if (!group)
        return NULL;
    while (group->first_free < group->lanes.count &&
           group->lanes.items[group->first_free]->holders > 0)
        group->first_free++;
    for (uint32_t i = group->first_free; i < group->lanes.count && !lane; i++)
        if (group->lanes.items[i]->holders == 0 && group->lanes.items[i]->free_at <= time)
            lane = group->lanes.items[i];
    if (!lane)
        lane = add_lane(parent, group, writer, program);
    lane_hold(lane);
    return lane;
}

void lane_hold(struct lane *lane)
{
    while (lane && lane->holders++ == 0)
        lane = lane->parent;
}

void lane_release(struct lane *lane, int64_t time)
{
    for (; lane; lane = lane->parent) {
        if (lane->free_at < time)
            lane->free_at = time;
        time = lane->free_at;
        if (--lane->holders > 0)
            return;
        if (lane->parent && lane->parent->groups.items[lane->group].first_free > lane->index)
            lane->parent->groups.items[lane->group].first_free = lane->index;
    }
}
