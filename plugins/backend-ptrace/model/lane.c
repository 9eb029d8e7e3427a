#include "model/lane.h"

#include "sys/memory.h"

#include <stdlib.h>

/* Most other lanes serve a single process, and all of them share one limit of descriptors. */
#define FEW_SLOTS 4

static struct lane *create(void)
{
    struct lane *lane = calloc(1, sizeof *lane);
    if (!lane || !(lane->memory = memory_create())) {
        free(lane);
        return NULL;
    }
    return lane;
}

struct lane *lane_create_first(const struct procfs *procfs)
{
    struct lane *lane = create();
    if (lane)
        waiter_init(&lane->waiter, procfs);
    return lane;
}

struct lane *lane_create_other(const struct lane *first)
{
    struct lane *lane = create();
    if (lane) {
        lane->files.slot_count = FEW_SLOTS;
        waiter_init_follower(&lane->waiter, &first->waiter);
    }
    return lane;
}

void lane_destroy(struct lane *lane)
{
    waiter_finish(&lane->waiter);
    memory_destroy(lane->memory);
    task_files_finish(&lane->files);
    free(lane->spare_touch);
    free(lane);
}
