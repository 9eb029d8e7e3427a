#include "message/slab.h"

#include <stdlib.h>
#include <string.h>

#define SLAB_SIZE         ((size_t)32 << 10)
#define CACHE_LINE        64
#define PREFETCH_DISTANCE 2048

/* It starts with more holders than it can have, so that cutting needs no locked instruction. */
struct slab {
    atomic_size_t holders;
};

static void slab_release(struct slab *slab, size_t holders)
{
    if (atomic_fetch_sub_explicit(&slab->holders, holders, memory_order_acq_rel) == holders)
        free(slab);
}

void slab_cutter_finish(struct slab_cutter *cutter)
{
    if (cutter->slab)
        slab_release(cutter->slab, SLAB_SIZE - cutter->count);
    *cutter = (struct slab_cutter){.used = ALIGN8(sizeof(struct slab))};
}

struct tw_message *slab_copy(struct slab_cutter *cutter, const void *message, size_t size)
{
    struct tw_message *copy;

    if (!cutter->slab || size > SLAB_SIZE - cutter->used) {
        slab_cutter_finish(cutter);
        cutter->slab = malloc(SLAB_SIZE);
        if (!cutter->slab)
            return NULL;
        atomic_init(&cutter->slab->holders, SLAB_SIZE);
    }
    copy = memcpy((char *)cutter->slab + cutter->used, message, size);
    copy->slab_offset = cutter->used;
    cutter->used += size;
    cutter->count++;
    /* The consumer read this memory last, so the next messages would wait for it. */
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)copy + PREFETCH_DISTANCE + at), 1);
    return copy;
}

void message_free(struct tw_message *message)
{
    if (message->slab_offset)
        slab_release((struct slab *)((char *)message - message->slab_offset), 1);
    else
        free(message);
}
