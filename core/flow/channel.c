#include "flow/channel.h"

#include "support/scratch_file.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A receiver that takes no batch for this long has stalled. */
#define STALL_TIME (250 * TW_MILLISECOND)
#define WAKE_BYTES ((size_t)256 << 10)
#define AWAKE      SIZE_MAX

static void init_with(struct channel *channel, int wake_fd)
{
    *channel = (struct channel){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .spill_lock = PTHREAD_MUTEX_INITIALIZER,
        .limit = CHANNEL_UNLIMITED,
        .wake_above = AWAKE,
        .wake_fd = wake_fd,
        .spill_fd = -1,
    };
}

int channel_init(struct channel *channel)
{
    init_with(channel, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    channel->owns_wake_fd = channel->wake_fd >= 0;
    return channel->owns_wake_fd ? 0 : -errno;
}

void channel_init_beside(struct channel *channel, const struct channel *main)
{
    init_with(channel, main->wake_fd);
}

void channel_finish(struct channel *channel)
{
    while (channel->head) {
        struct batch *batch = channel->head;

        channel->head = batch->next;
        batch_destroy(batch);
    }
    if (channel->owns_wake_fd)
        close(channel->wake_fd);
    if (channel->spill_fd >= 0)
        close(channel->spill_fd);
}

void channel_set_limit(struct channel *channel, size_t limit)
{
    pthread_mutex_lock(&channel->lock);
    channel->limit = limit;
    pthread_cond_broadcast(&channel->has_room);
    pthread_mutex_unlock(&channel->lock);
}

void channel_wake(struct channel *channel)
{
    eventfd_write(channel->wake_fd, 1);
}

static size_t weight_of(const struct batch *batch)
{
    return sizeof(*batch) + batch->bytes;
}

/* An empty channel takes anything, so that a message larger than the limit still passes. */
static bool has_room_for(const struct channel *channel, const struct batch *batch)
{
    return !channel->head || channel->bytes + weight_of(batch) <= channel->limit;
}

static void append_and_unlock(struct channel *channel, struct batch *batch)
{
    bool wake;

    batch->next = NULL;
    *(channel->head ? &channel->tail->next : &channel->head) = batch;
    channel->tail = batch;
    channel->bytes += weight_of(batch);
    wake = channel->wake_above != AWAKE && (channel->bytes > channel->wake_above || batch->is_last);
    if (wake)
        channel->wake_above = AWAKE;
    pthread_mutex_unlock(&channel->lock);
    if (wake)
        channel_wake(channel);
}

/* With the lock held. False if `may_give_up` and the receiver has stalled. */
static bool wait_for_room(struct channel *channel, const struct batch *batch, bool may_give_up)
{
    bool stalled = false;

    channel->waiting_senders++;
    while (!has_room_for(channel, batch) && !stalled) {
        struct timespec deadline = tw_clock_to_timespec(tw_clock_now() + STALL_TIME);
        uint64_t received = channel->received;

        if (channel->wake_above != AWAKE)
            channel_wake(channel);
        if (!may_give_up)
            pthread_cond_wait(&channel->has_room, &channel->lock);
        else if (pthread_cond_clockwait(&channel->has_room, &channel->lock, CLOCK_MONOTONIC,
                                        &deadline) == ETIMEDOUT)
            stalled = received == channel->received;
    }
    channel->waiting_senders--;
    return !stalled;
}

bool channel_has_room(struct channel *channel, size_t bytes, bool wait)
{
    const struct batch batch = {.bytes = bytes};
    bool has_room;

    pthread_mutex_lock(&channel->lock);
    has_room = wait ? wait_for_room(channel, &batch, true) : has_room_for(channel, &batch);
    pthread_mutex_unlock(&channel->lock);
    return has_room;
}

void channel_send(struct channel *channel, struct batch *batch)
{
    pthread_mutex_lock(&channel->lock);
    wait_for_room(channel, batch, false);
    append_and_unlock(channel, batch);
}

void channel_send_now(struct channel *channel, struct batch *batch)
{
    pthread_mutex_lock(&channel->lock);
    append_and_unlock(channel, batch);
}

/* With the spill lock held. The batch stays in the queue, empty, to mark the messages' place. */
static int spill(struct channel *channel, struct batch *batch)
{
    size_t size = batch->bytes;
    int result;

    if (channel->spill_fd < 0)
        channel->spill_fd = scratch_file_create();
    if (channel->spill_fd < 0)
        return channel->spill_fd;
    result = batch_store(batch, channel->spill_fd, channel->spill_end);
    if (result)
        return result;
    channel->spill_end += size;
    batch_clear(batch);

    pthread_mutex_lock(&channel->lock);
    if (channel->head && channel->tail->spilled && channel->tail->sender == batch->sender) {
        channel->tail->spilled += size;
        pthread_mutex_unlock(&channel->lock);
        batch_destroy(batch);
    } else {
        batch->spilled = size;
        append_and_unlock(channel, batch);
    }
    return 1;
}

int channel_send_or_spill(struct channel *channel, struct batch *batch)
{
    int result;

    pthread_mutex_lock(&channel->lock);
    /* Behind a spilled batch the receiver is known to be late, so there is no waiting for it. */
    if (has_room_for(channel, batch) ||
        (!channel->tail->spilled && wait_for_room(channel, batch, true))) {
        append_and_unlock(channel, batch);
        return 0;
    }
    pthread_mutex_unlock(&channel->lock);

    pthread_mutex_lock(&channel->spill_lock);
    result = spill(channel, batch);
    pthread_mutex_unlock(&channel->spill_lock);
    return result;
}

/* With the lock held. */
static struct batch *take_head(struct channel *channel)
{
    struct batch *batch = channel->head;

    channel->head = batch->next;
    channel->bytes -= weight_of(batch);
    /* Senders are woken when there is room for many batches, not for each one. */
    if (channel->waiting_senders && channel->bytes <= channel->limit / 2)
        pthread_cond_broadcast(&channel->has_room);
    return batch;
}

/* Reads back the start of what the first batch stands for. */
static int receive_spilled(struct channel *channel, struct batch *marker, struct batch **batch)
{
    size_t size;
    int result;

    pthread_mutex_lock(&channel->spill_lock);
    *batch = batch_create(marker->sender);
    result = *batch
                 ? batch_restore(*batch, channel->spill_fd, channel->spill_start, marker->spilled)
                 : -ENOMEM;
    size = result ? marker->spilled : (*batch)->bytes;
    channel->spill_start += size;
    if (channel->spill_start == channel->spill_end && ftruncate(channel->spill_fd, 0) == 0)
        channel->spill_start = channel->spill_end = 0;

    pthread_mutex_lock(&channel->lock);
    marker->spilled -= size;
    if (!marker->spilled)
        batch_destroy(take_head(channel));
    pthread_mutex_unlock(&channel->lock);
    pthread_mutex_unlock(&channel->spill_lock);
    return result;
}

int channel_receive(struct channel *channel, struct batch **batch)
{
    struct batch *marker = NULL;

    *batch = NULL;
    pthread_mutex_lock(&channel->lock);
    channel->wake_above = AWAKE;
    if (channel->head) {
        channel->received++;
        if (channel->head->spilled)
            marker = channel->head;
        else
            *batch = take_head(channel);
    }
    pthread_mutex_unlock(&channel->lock);
    return marker ? receive_spilled(channel, marker, batch) : 0;
}

bool channel_arm(struct channel *channel, bool waits_briefly)
{
    bool empty;

    pthread_mutex_lock(&channel->lock);
    empty = !channel->head;
    if (empty)
        channel->wake_above = waits_briefly ? WAKE_BYTES : 0;
    pthread_mutex_unlock(&channel->lock);
    return empty;
}
