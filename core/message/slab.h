/*
 * Memory for trace and file events, which come by the million and are freed by another thread,
 * where malloc is at its slowest. They are cut from a slab in turn, which goes with the last of
 * them.
 */
#ifndef TW_SLAB_H
#define TW_SLAB_H

#include "message/layout.h"

#define SLAB_LARGEST_MESSAGE 2048

/* The slab that one thread is cutting from. All zeros has none. */
struct slab_cutter {
    struct slab *slab;
    size_t used;
    size_t count;
};

/* A copy of the message, of at most SLAB_LARGEST_MESSAGE bytes. NULL without memory. */
struct tw_message *slab_copy(struct slab_cutter *cutter, const void *message, size_t size);
void slab_cutter_finish(struct slab_cutter *cutter);

/* Frees any message, from a slab or from malloc. */
void message_free(struct tw_message *message);

#endif
