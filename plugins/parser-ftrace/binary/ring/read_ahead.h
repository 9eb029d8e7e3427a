/* Decompresses the coming chunks of each CPU in a second thread, while earlier ones are decoded. */
#ifndef FTRACE_BINARY_RING_READ_AHEAD_H
#define FTRACE_BINARY_RING_READ_AHEAD_H

#include "binary/ring/codec.h"

struct read_ahead;
struct chunk_queue;

/* Where the rest of one CPU's chunks lie. */
struct chunk_range {
    int fd;
    bool big_endian;
    uint64_t offset;
    uint64_t end;
    uint32_t count;
};

/* For up to `queue_count` queues. NULL without memory or a thread. Destroy takes NULL. */
struct read_ahead *read_ahead_create(const struct codec *model, size_t queue_count,
                                     uint32_t chunk_limit);
void read_ahead_destroy(struct read_ahead *ahead);

/* Starts on a range. The queue lasts until destroy. */
struct chunk_queue *read_ahead_add(struct read_ahead *ahead, struct chunk_range range);

/*
 * Waits for the next chunk and returns its bytes, to be freed. It returns NULL at the end, and from
 * the first chunk that is empty, large or damaged: the caller then reads on by itself.
 */
char *chunk_queue_take(struct chunk_queue *queue, struct codec_block *block);

#endif
