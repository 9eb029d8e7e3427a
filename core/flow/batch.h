/* A batch of one source's messages: the unit that crosses the channel. */
#ifndef TW_BATCH_H
#define TW_BATCH_H

#include "message/layout.h"

#include <sys/types.h>

#define BATCH_MESSAGES 120
#define BATCH_BYTES    ((size_t)128 << 10)

struct batch {
    struct batch *next;
    void *sender;
    bool is_last;   /* the sender has ended */
    size_t spilled; /* if not 0, its messages are that many bytes of the spill file */
    size_t bytes;   /* of the messages in memory */
    size_t count;
    struct tw_message *messages[BATCH_MESSAGES];
};

/* NULL without memory. */
struct batch *batch_create(void *sender);

/* Takes over the message. The batch must not be full. */
void batch_add(struct batch *batch, struct tw_message *message);
bool batch_is_full(const struct batch *batch);

/* Message `index` is about to be read: starts fetching those after it from the sender's cache. */
void batch_prefetch(const struct batch *batch, size_t index);

/* Gives up the messages. Destroy does too, and takes NULL. */
void batch_clear(struct batch *batch);
void batch_destroy(struct batch *batch);

/* Writes the messages to a file at `offset`. Returns 0 or a negative errno. */
int batch_store(const struct batch *batch, int fd, off_t offset);

/* Reads stored messages, of the `size` bytes at `offset`, until the batch is full. */
int batch_restore(struct batch *batch, int fd, off_t offset, size_t size);

#endif
