/* The channel: batches from many senders to one receiver, in order, bounded in bytes. */
#ifndef TW_CHANNEL_H
#define TW_CHANNEL_H

#include "flow/batch.h"

#include <pthread.h>

#define CHANNEL_UNLIMITED SIZE_MAX

struct channel {
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    struct batch *head;
    struct batch *tail;
    size_t bytes;
    size_t limit;
    uint64_t received; /* batches so far: the sign of a receiver that still works */
    unsigned waiting_senders;
    size_t wake_above; /* a sender wakes the receiver once there are more bytes than this */
    int wake_fd;
    bool owns_wake_fd;

    pthread_mutex_t spill_lock; /* for the file; taken first */
    int spill_fd;
    off_t spill_start;
    off_t spill_end;
};

/* It starts unlimited. Returns 0 or a negative errno; finish is safe after either. */
int channel_init(struct channel *channel);
void channel_finish(struct channel *channel);

/* Sets up a channel that wakes the receiver of `main`, which must outlive it. */
void channel_init_beside(struct channel *channel, const struct channel *main);

void channel_set_limit(struct channel *channel, size_t limit);

/* Takes over the batch, waiting while the channel is full. */
void channel_send(struct channel *channel, struct batch *batch);

/*
 * The same, but if the receiver has stalled, the batch goes to an unlinked file. Returns 1 if it
 * did, and 0 if there was room. On a negative errno the batch is still the caller's.
 */
int channel_send_or_spill(struct channel *channel, struct batch *batch);

/* The same, whatever the limit. */
void channel_send_now(struct channel *channel, struct batch *batch);

/* Whether that many bytes of messages fit. With `wait`, false means that the receiver has stalled.
 */
bool channel_has_room(struct channel *channel, size_t bytes, bool wait);

/* Gives the next batch, or NULL; never waits. A negative errno says that spilled ones were lost. */
int channel_receive(struct channel *channel, struct batch **batch);

/*
 * Asks for wake_fd to become readable when a batch comes or, if `waits_briefly`, only when many
 * have. Returns false if that is so already. The receiver then polls wake_fd, and reads it.
 */
bool channel_arm(struct channel *channel, bool waits_briefly);

/* Makes wake_fd readable, from any thread. */
void channel_wake(struct channel *channel);

#endif
