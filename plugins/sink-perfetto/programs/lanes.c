#include "programs/lanes.h"

#include <stdlib.h>

/* Deeper programs sit beside their parent. One that respawns itself would nest without end. */
#define DEPTH_LIMIT 32

void lane_finish(struct lane *root)
{
    for (uint32_t i = 0; i < root->children.count; i++) {
        lane_finish(root->children.items[i]);
        free(root->children.items[i]);
    }
    TW_ARRAY_FINISH(&root->children);
}

/* "1.3.2". The viewer would merge siblings that had the same name. */
static void add_name(struct tw_buffer *out, const struct lane *lane)
{
    if (lane->depth > 1) {
        add_name(out, lane->parent);
        tw_buffer_add_char(out, '.');
    }
    tw_buffer_add_uint(out, lane->index + 1);
}

static struct lane *add_child(struct lane *parent, struct writer *writer)
{
    uint32_t count = parent->children.count;
    struct tw_buffer *name = writer_text(writer);
    struct lane *lane = malloc(sizeof(*lane));

    if (!lane || TW_ARRAY_ADD(&parent->children, lane) < 0) {
        free(lane);
        return NULL;
    }
    *lane = (struct lane){.parent = parent, .index = count, .depth = parent->depth + 1};
    add_name(name, lane);
    lane->track =
        writer_add_track(writer, parent->track, tw_buffer_string(name), (int32_t)count + 1);
    return lane;
}

struct lane *lane_take(struct lane *parent, struct writer *writer, int64_t time)
{
    struct lane *lane = NULL;

    if (parent->depth == DEPTH_LIMIT)
        parent = parent->parent;
    while (parent->first_free < parent->children.count &&
           parent->children.items[parent->first_free]->holders > 0)
        parent->first_free++;
    for (uint32_t i = parent->first_free; i < parent->children.count && !lane; i++)
        if (parent->children.items[i]->holders == 0 && parent->children.items[i]->free_at <= time)
            lane = parent->children.items[i];
    if (!lane)
        lane = add_child(parent, writer);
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
        if (lane->parent && lane->parent->first_free > lane->index)
            lane->parent->first_free = lane->index;
    }
}
