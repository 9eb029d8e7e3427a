#include "sender.h"

#include "http.h"
#include "schema.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/text/protobuf.h>

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define BATCH_BYTES      (480 << 10) /* with one more record, this nearly always fits 512 KiB */
#define BATCH_DELAY_MS   1000
#define FIRST_BACKOFF_MS 250
#define MAX_BACKOFF_MS   8000

struct batch {
    struct batch *next;
    const struct tw_buffer *resource;
    struct tw_buffer records;
    uint64_t count;
    int64_t due_ms;
    bool is_sealed; /* it takes no more, so the thread may read it without the lock */
};

struct sender {
    const struct settings *settings;
    loss_writer *write_loss;
    const void *context;
    pthread_t thread;

    /* The thread's own. */
    struct http http;
    struct tw_buffer request;
    int64_t backoff_ms;
    uint64_t loss_serial;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch *first, *last;
    const struct tw_buffer *resource; /* the latest */
    size_t queued_bytes;
    struct sender_status status;
    uint64_t untold;       /* lost records that the receiver has not heard of */
    int64_t retry_ms;      /* when the backoff ends */
    int64_t not_before_ms; /* when the receiver's Retry-After ends */
    int64_t progress_ms;   /* when the last batch left the queue, or the queue began to fill */
    bool is_closing, has_ended;
};

static int64_t now_ms(void)
{
    return tw_clock_now() / TW_MILLISECOND;
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void wait_until(struct sender *sender, int64_t time_ms)
{
    struct timespec time = tw_clock_to_timespec(time_ms * TW_MILLISECOND);

    pthread_cond_timedwait(&sender->changed, &sender->lock, &time);
}

static void remove_first(struct sender *sender, uint64_t lost)
{
    struct batch *batch = sender->first;

    sender->status.lost += lost;
    sender->status.delivered += batch->count - lost;
    sender->queued_bytes -= batch->records.length;
    sender->first = batch->next;
    if (!sender->first)
        sender->last = NULL;
    tw_buffer_finish(&batch->records);
    free(batch);
}

static void build_request(struct sender *sender, const struct batch *batch, uint64_t untold)
{
    struct tw_buffer *out = &sender->request;
    size_t group, scoped, mark;

    tw_buffer_clear(out);
    group = tw_proto_open(out, REQUEST_GROUP);
    tw_proto_add_bytes(out, GROUP_RESOURCE, batch->resource->data, batch->resource->length);
    scoped = tw_proto_open(out, GROUP_SCOPED);
    mark = tw_proto_open(out, SCOPED_SCOPE);
    tw_proto_add_text(out, SCOPE_NAME, "tracewire", strlen("tracewire"));
    tw_proto_add_text(out, SCOPE_VERSION, tw_version(), strlen(tw_version()));
    tw_proto_close(out, mark);
    tw_buffer_add(out, batch->records.data, batch->records.length);
    if (untold) {
        mark = tw_proto_open(out, SCOPED_RECORD);
        sender->write_loss(sender->context, out, untold, sender->loss_serial++);
        tw_proto_close(out, mark);
    }
    tw_proto_close(out, scoped);
    tw_proto_close(out, group);
}

/* The wait doubles, and is from a half to all of that, so that a fleet does not return at once. */
static void back_off(struct sender *sender, int64_t retry_after_ms)
{
    int64_t doubled = later(2 * sender->backoff_ms, FIRST_BACKOFF_MS), half;

    sender->backoff_ms = doubled < MAX_BACKOFF_MS ? doubled : MAX_BACKOFF_MS;
    half = sender->backoff_ms / 2;
    sender->retry_ms = now_ms() + half + (int64_t)(tw_hash_add(getpid(), tw_clock_now()) % half);
    sender->not_before_ms = retry_after_ms ? now_ms() + retry_after_ms + 1 : 0;
}

/* Sends the first batch, or with none only the count of what was lost. It unlocks meanwhile. */
static void send_next(struct sender *sender)
{
    struct batch empty = {.resource = sender->resource};
    struct batch *batch = sender->first ? sender->first : &empty;
    uint64_t untold = sender->untold;
    struct outcome outcome;

    batch->is_sealed = true;
    pthread_mutex_unlock(&sender->lock);
    build_request(sender, batch, untold);
    outcome = http_post(&sender->http, &sender->request);
    pthread_mutex_lock(&sender->lock);

    sender->status.is_failing = outcome.verdict != DELIVERED;
    if (outcome.why[0])
        memcpy(sender->status.why, outcome.why, sizeof(outcome.why));
    if (outcome.verdict == TRY_AGAIN) {
        back_off(sender, outcome.retry_after_ms);
        return;
    }
    sender->backoff_ms = sender->retry_ms = 0;
    sender->progress_ms = now_ms();
    if (outcome.verdict == DELIVERED) {
        sender->untold -= untold;
    } else {
        sender->untold += batch->count;
        outcome.rejected = batch->count;
    }
    if (batch != &empty)
        remove_first(sender, outcome.rejected < batch->count ? outcome.rejected : batch->count);
    pthread_cond_broadcast(&sender->changed);
}

static void *run(void *context)
{
    struct sender *sender = context;

    pthread_mutex_lock(&sender->lock);
    while (!atomic_load(&sender->http.abandoned)) {
        const struct batch *batch = sender->first;
        int64_t due_ms = later(sender->retry_ms, sender->not_before_ms);

        if (batch && !batch->is_sealed && !sender->is_closing)
            due_ms = later(due_ms, batch->due_ms);
        if (batch || (sender->untold && (!sender->status.is_failing || sender->backoff_ms))) {
            if (due_ms > now_ms())
                wait_until(sender, due_ms);
            else
                send_next(sender);
        } else if (sender->is_closing) {
            break;
        } else {
            pthread_cond_wait(&sender->changed, &sender->lock);
        }
        /* At the end there is no time for long pauses. */
        if (sender->is_closing && sender->backoff_ms > FIRST_BACKOFF_MS * 2)
            sender->backoff_ms = FIRST_BACKOFF_MS * 2;
    }
    sender->has_ended = true;
    pthread_cond_broadcast(&sender->changed);
    pthread_mutex_unlock(&sender->lock);
    return NULL;
}

static void sender_free(struct sender *sender)
{
    http_finish(&sender->http);
    tw_buffer_finish(&sender->request);
    pthread_cond_destroy(&sender->changed);
    pthread_mutex_destroy(&sender->lock);
    free(sender);
}

struct sender *sender_create(const struct settings *settings, loss_writer *write_loss,
                             const void *context)
{
    struct sender *sender = malloc(sizeof(*sender));
    pthread_condattr_t monotonic;
    int error;

    if (!sender)
        return NULL;
    *sender = (struct sender){.settings = settings, .write_loss = write_loss, .context = context};
    pthread_mutex_init(&sender->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&sender->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    error = -http_init(&sender->http, settings);
    if (!error)
        error = pthread_create(&sender->thread, NULL, run, sender);
    if (!error)
        return sender;
    sender_free(sender);
    errno = error;
    return NULL;
}

/* An empty queue takes a record of any size. */
static bool has_room(const struct sender *sender, size_t length)
{
    return !sender->first || sender->queued_bytes + length <= sender->settings->queue_limit;
}

static void seal_last(struct sender *sender)
{
    if (sender->last && !sender->last->is_sealed) {
        sender->last->is_sealed = true;
        pthread_cond_broadcast(&sender->changed);
    }
}

static int append(struct sender *sender, const struct tw_buffer *record)
{
    struct batch *batch = sender->last;
    size_t before;

    if (!batch || batch->is_sealed) {
        if (!(batch = calloc(1, sizeof(*batch))))
            return -ENOMEM;
        batch->resource = sender->resource;
        batch->due_ms = now_ms() + BATCH_DELAY_MS;
        if (!sender->first)
            sender->progress_ms = now_ms();
        *(sender->last ? &sender->last->next : &sender->first) = batch;
        sender->last = batch;
        pthread_cond_broadcast(&sender->changed);
    }
    before = batch->records.length;
    tw_proto_add_bytes(&batch->records, SCOPED_RECORD, record->data, record->length);
    if (batch->records.failed) {
        batch->records.length = before;
        seal_last(sender);
        return -ENOMEM;
    }
    batch->count++;
    sender->queued_bytes += batch->records.length - before;
    if (batch->records.length >= BATCH_BYTES ||
        batch->records.length >= sender->settings->queue_limit / 4)
        seal_last(sender);
    return 0;
}

void sender_add(struct sender *sender, const struct tw_buffer *resource,
                const struct tw_buffer *record)
{
    int64_t timeout_ms = sender->settings->timeout_ms;

    pthread_mutex_lock(&sender->lock);
    if (resource != sender->resource || !has_room(sender, record->length))
        seal_last(sender);
    sender->resource = resource;
    while (!sender->settings->is_live && !has_room(sender, record->length) &&
           now_ms() < sender->progress_ms + timeout_ms)
        wait_until(sender, sender->progress_ms + timeout_ms);
    sender->status.total++;
    if (record->failed || !has_room(sender, record->length) || append(sender, record) < 0) {
        sender->status.lost++;
        sender->status.overflowed++;
        sender->untold++;
    }
    pthread_mutex_unlock(&sender->lock);
}

struct sender_status sender_status(struct sender *sender)
{
    struct sender_status status;

    pthread_mutex_lock(&sender->lock);
    status = sender->status;
    pthread_mutex_unlock(&sender->lock);
    return status;
}

struct sender_status sender_destroy(struct sender *sender)
{
    struct sender_status status;

    pthread_mutex_lock(&sender->lock);
    sender->is_closing = true;
    sender->retry_ms = 0;
    sender->progress_ms = now_ms();
    pthread_cond_broadcast(&sender->changed);
    for (int64_t end_ms; !sender->has_ended &&
                         (end_ms = sender->progress_ms + sender->settings->timeout_ms) > now_ms();)
        wait_until(sender, end_ms);
    atomic_store(&sender->http.abandoned, true);
    pthread_cond_broadcast(&sender->changed);
    pthread_mutex_unlock(&sender->lock);

    pthread_join(sender->thread, NULL);
    while (sender->first)
        remove_first(sender, sender->first->count);
    status = sender->status;
    sender_free(sender);
    return status;
}
