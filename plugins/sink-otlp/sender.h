/* The bounded queue of encoded records, and the thread that sends it in batches and retries. */
#ifndef OTLP_SENDER_H
#define OTLP_SENDER_H

#include "settings.h"

#include <tracewire/sdk/base/buffer.h>

struct sender;

/* Adds a record that tells the receiver of `count` lost ones. The sending thread calls it. */
typedef void loss_writer(const void *context, struct tw_buffer *out, uint64_t count,
                         uint64_t serial);

/* Once the sender has stopped, `total` is `delivered` plus `lost`. */
struct sender_status {
    uint64_t total, delivered, lost;
    uint64_t overflowed; /* of the lost, those that found the queue full */
    bool is_failing;     /* the last request was not delivered */
    char why[320];       /* the last trouble with the receiver, or "" */
};

/* Starts the thread. NULL with errno set on failure. */
struct sender *sender_create(const struct settings *settings, loss_writer *write_loss,
                             const void *context);

/*
 * Queues one encoded span or log record of that resource, which must outlive the sender. A full
 * queue drops it. During a replay it first waits for room, unless the receiver has stopped taking
 * any.
 */
void sender_add(struct sender *sender, const struct tw_buffer *resource,
                const struct tw_buffer *record);

struct sender_status sender_status(struct sender *sender);

/* Sends the rest, for as long as the receiver keeps taking it, and ends the thread. */
struct sender_status sender_destroy(struct sender *sender);

#endif
