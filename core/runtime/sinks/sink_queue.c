#include "runtime/sinks/sink_queue.h"

#include "flow/loss.h"
#include "runtime/control/report.h"
#include "runtime/sinks/rotation.h"
#include "runtime/sinks/sink.h"
#include "runtime/sinks/sink_thread.h"

#include <tracewire/sdk/base/clock.h>

#include <inttypes.h>
#include <sys/eventfd.h>

/* After the end of the trace, how long a sink may make no progress. */
#define PATIENCE            (3 * TW_SECOND)
#define REVIEW_MILLISECONDS 50

struct sink_queue {
    struct channel channel;
    struct sink_thread thread;
    atomic_bool is_dropping; /* there is loss that the sink has not been told of */
    atomic_bool is_done;
    _Atomic uint64_t written; /* records that the sink took */

    int failure; /* why it must end early, or 0; set before the last batch is sent */
    struct error failure_text;

    /* The consumer's. */
    struct batch *batch;
    struct batch *last_batch; /* set aside, so that the end can always be told */
    struct tw_builder *builder;
    const struct tw_message *first_untold; /* the loss is told as its source's */
    struct loss untold;
    struct loss dropped; /* in all, without the sources' own losses */
    uint64_t queued;     /* records */
    int64_t closed_at;
};

int sink_queue_create(struct sink *sink)
{
    struct sink_queue *queue = sink->queue = calloc(1, sizeof(*queue));
    int result;

    if (!queue)
        return -ENOMEM;
    sink->thread = &queue->thread;
    result = channel_init(&queue->channel);
    channel_set_limit(&queue->channel, sink->run->pipeline->channel_limit);
    queue->builder = tw_builder_create();
    queue->last_batch = batch_create(sink);
    if (result || !queue->builder || !queue->last_batch)
        return result ? result : -ENOMEM;
    queue->last_batch->is_last = true;
    return sink_thread_init(&queue->thread, sink->run, &queue->channel);
}

void sink_queue_destroy(struct sink *sink)
{
    struct sink_queue *queue = sink->queue;

    if (!queue)
        return;
    sink_thread_finish(&queue->thread);
    channel_finish(&queue->channel);
    batch_destroy(queue->batch);
    batch_destroy(queue->last_batch);
    tw_builder_destroy(queue->builder);
    tw_message_unref(queue->first_untold);
    free(queue);
}

static bool is_record(const struct tw_message *message)
{
    return message->message_class == TW_CLASS_EVENT || message->message_class == TW_CLASS_STATE;
}

static void write_now(struct sink *sink, const struct tw_message *message)
{
    if (sink->rotation)
        rotation_write(sink, message);
    else
        sink_write(sink, message);
}

static void write_batch(struct sink *sink, const struct batch *batch)
{
    for (size_t i = 0; i < batch->count && sink->working; i++) {
        sink->thread->busy_since = tw_clock_now();
        write_now(sink, batch->messages[i]);
        sink->queue->written += is_record(batch->messages[i]);
    }
}

void *sink_queue_serve(void *argument)
{
    struct sink *sink = argument;
    struct sink_queue *queue = sink->queue;
    struct sink_thread *thread = &queue->thread;

    sink_thread_enter(thread);
    for (bool ended = false; !ended;) {
        struct batch *batch;

        channel_receive(&queue->channel, &batch);
        if (batch) {
            write_batch(sink, batch);
            ended = batch->is_last;
        } else if (queue->is_dropping) {
            channel_wake(&sink->run->channel); /* there is room to tell of the loss */
        }
        sink_thread_keep_up(thread, batch != NULL, tw_clock_now());
        if (!batch && channel_arm(&queue->channel, thread->unflushed))
            sink_thread_wait(thread, -1);
        batch_destroy(batch);
    }
    if (queue->failure && sink->working) {
        sink->host->error = queue->failure_text;
        sink_finish(sink, queue->failure);
    }
    sink_thread_finish_sinks(thread);
    sink_thread_enter(NULL);
    queue->is_done = true;
    channel_wake(&sink->run->channel);
    return NULL;
}

static void drop(struct sink_queue *queue, const struct tw_message *message)
{
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_HEARTBEAT))
        return; /* the next has all that it says */
    if (is_record(message)) {
        loss_add(&queue->untold, 1);
        loss_add(&queue->dropped, 1);
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS)) {
        loss_add_field(&queue->untold, tw_message_get(message, TW_FIELD_COUNT));
    } else {
        queue->untold.is_partial = queue->dropped.is_partial = true;
    }
    if (!queue->first_untold)
        queue->first_untold = tw_message_ref(message);
    queue->is_dropping = true;
}

/* Takes over a message, and queues it whatever the limit. NULL is one that could not be built. */
static void force(struct sink_queue *queue, struct tw_message *message)
{
    struct batch *batch = message ? batch_create(NULL) : NULL;

    if (!batch) {
        tw_message_unref(message);
        queue->dropped.is_partial = true;
        return;
    }
    batch_add(batch, message);
    channel_send_now(&queue->channel, batch);
}

static void tell_loss(struct sink_queue *queue, uint64_t count)
{
    build_begin_beside(queue->builder, TW_CLASS_STREAM, TW_STREAM_LOSS, queue->first_untold);
    if (count)
        tw_build_uint(queue->builder, TW_FIELD_COUNT, count);
    else
        tw_build_null(queue->builder, TW_FIELD_COUNT);
    tw_build_string(queue->builder, TW_FIELD_REASON, "this sink did not keep up");
    force(queue, tw_build_finish(queue->builder));
}

static void tell_untold(struct sink_queue *queue)
{
    if (queue->untold.count)
        tell_loss(queue, queue->untold.count);
    if (queue->untold.is_partial)
        tell_loss(queue, 0);
    tw_message_unref(queue->first_untold);
    queue->first_untold = NULL;
    queue->untold = (struct loss){0};
    queue->is_dropping = false;
}

/* An input can wait, and is read faster than most sinks write. So there, only a stall is loss. */
static bool has_room(const struct sink *sink, size_t bytes)
{
    bool may_wait = !sink->queue->is_dropping;

    for (size_t i = 0; may_wait && i < sink->run->source_count; i++)
        may_wait = !source_is_backend(&sink->run->sources[i]);
    return channel_has_room(&sink->queue->channel, bytes, may_wait);
}

void sink_queue_flush(struct sink *sink)
{
    struct sink_queue *queue = sink->queue;
    struct batch *batch = queue->batch;
    bool had_lost = queue->dropped.count > 0;

    if ((!batch && !queue->is_dropping) || !queue->last_batch)
        return;
    queue->batch = NULL;
    if (has_room(sink, batch ? batch->bytes : BATCH_BYTES)) {
        tell_untold(queue);
        for (size_t i = 0; batch && i < batch->count; i++)
            queue->queued += is_record(batch->messages[i]);
        if (batch)
            channel_send_now(&queue->channel, batch);
        return;
    }
    for (size_t i = 0; batch && i < batch->count; i++)
        drop(queue, batch->messages[i]);
    batch_destroy(batch);
    if (!had_lost && queue->dropped.count && !sink->shares_stderr)
        report_line(sink->run, "warning: %s is not keeping up, so it loses events", sink->label);
}

/* Without these a trace is not well formed, and there are only a few for each source. */
static bool is_essential(const struct tw_message *message)
{
    return message->message_class == TW_CLASS_FATAL ||
           tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE) ||
           tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE_END) ||
           tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_START) ||
           tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_STOP) ||
           tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END);
}

static struct tw_message *with_own_total(struct sink_queue *queue, const struct tw_message *end)
{
    struct loss total = queue->dropped;

    loss_add_field(&total, tw_message_get(end, TW_FIELD_LOST));
    build_copy_without(queue->builder, end, (const char *[]){TW_FIELD_LOST, NULL});
    loss_build(&total, queue->builder);
    return tw_build_finish(queue->builder);
}

void sink_queue_deliver(struct sink *sink, const struct tw_message *message)
{
    struct sink_queue *queue = sink->queue;

    if (!queue) {
        write_now(sink, message);
    } else if (!queue->last_batch) {
        return;
    } else if (is_essential(message)) {
        sink_queue_flush(sink);
        tell_untold(queue);
        force(queue, tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END)
                         ? with_own_total(queue, message)
                         : (struct tw_message *)tw_message_ref(message));
    } else if (!queue->batch && !(queue->batch = batch_create(NULL))) {
        drop(queue, message);
    } else {
        batch_add(queue->batch, (struct tw_message *)tw_message_ref(message));
        if (batch_is_full(queue->batch))
            sink_queue_flush(sink);
    }
}

void sink_queue_close(struct sink *sink)
{
    struct sink_queue *queue = sink->queue;

    if (queue->last_batch)
        channel_send_now(&queue->channel, queue->last_batch);
    queue->last_batch = NULL;
    queue->closed_at = tw_clock_now();
}

void sink_queue_fail(struct sink *sink, int code, const struct error *why)
{
    if (!sink->queue) {
        sink->host->error = *why;
        sink_finish(sink, code);
    } else if (sink->queue->last_batch) {
        sink->queue->failure = code;
        sink->queue->failure_text = *why;
        sink_queue_close(sink);
    }
}

static bool has_lasted(const struct sink_queue *queue, int64_t since, int64_t now)
{
    return since && now - since > PATIENCE && now - queue->closed_at > PATIENCE;
}

/* Interrupting a write makes it show whether it has moved any bytes. Returns false as await does.
 */
static bool review(struct sink_queue *queue, int64_t now)
{
    struct sink_thread *thread = &queue->thread;
    int64_t writing_since = thread->stall.since;

    if (!writing_since)
        return !has_lasted(queue, thread->busy_since, now);
    thread->busy_since = 0;
    if (has_lasted(queue, writing_since, now))
        thread->stall.give_up = true;
    run_lock(thread->run);
    if (now - writing_since > REVIEW_MILLISECONDS * TW_MILLISECOND / 2)
        sink_thread_interrupt(thread);
    run_unlock(thread->run);
    /* A write to a file system that hangs cannot be interrupted. */
    return !has_lasted(queue, writing_since, now - PATIENCE);
}

bool sink_queue_await(struct sink *sink)
{
    struct sink_queue *queue = sink->queue;
    struct pollfd wake = {.fd = sink->run->channel.wake_fd, .events = POLLIN};
    eventfd_t wakes;
    bool is_cut;

    while (!queue->is_done && review(queue, tw_clock_now())) {
        if (poll(&wake, 1, REVIEW_MILLISECONDS) > 0)
            eventfd_read(wake.fd, &wakes);
    }
    is_cut = !queue->is_done || sink->was_given_up;
    if (is_cut && !sink->shares_stderr)
        report_line(sink->run,
                    "warning: %s is stuck, and was left unfinished; it lost at least %" PRIu64
                    " records",
                    sink->label, queue->dropped.count + queue->queued - queue->written);
    else if (!is_cut && queue->dropped.count)
        report_line(sink->run, "warning: %s did not keep up, and lost %" PRIu64 " records",
                    sink->label, queue->dropped.count);
    return queue->is_done;
}
