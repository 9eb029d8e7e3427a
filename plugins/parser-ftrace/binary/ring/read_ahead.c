/*
 * Waking a thread for each chunk would cost much of what it saves, so chunks are handed over in
 * runs. A queue has one run that is being taken, and one that the thread fills meanwhile.
 */
#include "binary/ring/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>

#define RUN_CHUNKS     16
#define ALL_RUNS_BYTES MIB(1)

struct chunk_run {
    size_t count;
    struct codec_block blocks[RUN_CHUNKS];
    char *pages[RUN_CHUNKS];
};

struct chunk_queue {
    struct read_ahead *owner;
    struct chunk_run current;
    size_t taken;

    /* Until is_filled, these are the thread's. */
    struct chunk_range rest;
    struct chunk_run coming;

    /* Under the lock. */
    bool is_filled;
    struct chunk_queue *next_job;
};

struct read_ahead {
    struct codec codec;
    uint32_t chunk_limit;
    size_t run_bytes;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct chunk_queue *first_job, *last_job;
    bool is_stopping;

    size_t queue_count;
    struct chunk_queue queues[];
};

static void queue_fill(struct chunk_queue *queue)
{
    struct read_ahead *ahead = queue->owner;
    struct chunk_range *rest = &queue->rest;
    struct chunk_run *run = &queue->coming;

    for (size_t bytes = 0; rest->count && run->count < RUN_CHUNKS && bytes <= ahead->run_bytes;) {
        struct codec_block *block = &run->blocks[run->count];
        const char *damage = codec_read_block(block, rest->fd, rest->big_endian, rest->offset,
                                              rest->end, ahead->chunk_limit);
        char *pages = !damage && block->size ? malloc(block->size) : NULL;

        if (!pages || codec_decompress(&ahead->codec, rest->fd, block, pages)) {
            free(pages);
            rest->count = 0;
            break;
        }
        run->pages[run->count++] = pages;
        rest->offset = block->offset + block->compressed_size;
        rest->count--;
        bytes += block->size;
    }
}

static void *serve_jobs(void *argument)
{
    struct read_ahead *ahead = argument;

    pthread_mutex_lock(&ahead->lock);
    while (!ahead->is_stopping) {
        struct chunk_queue *job = ahead->first_job;

        if (!job) {
            pthread_cond_wait(&ahead->changed, &ahead->lock);
            continue;
        }
        ahead->first_job = job->next_job;
        pthread_mutex_unlock(&ahead->lock);
        queue_fill(job);
        pthread_mutex_lock(&ahead->lock);
        job->is_filled = true;
        pthread_cond_signal(&ahead->changed);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

struct read_ahead *read_ahead_create(const struct codec *model, size_t queue_count,
                                     uint32_t chunk_limit)
{
    struct read_ahead *ahead = calloc(1, sizeof(*ahead) + queue_count * sizeof(*ahead->queues));

    if (!ahead)
        return NULL;
    ahead->chunk_limit = chunk_limit / RUN_CHUNKS;
    ahead->run_bytes = ALL_RUNS_BYTES / (queue_count + 1);
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->changed, NULL);
    if (codec_init_like(&ahead->codec, model) == 0 &&
        pthread_create(&ahead->thread, NULL, serve_jobs, ahead) == 0)
        return ahead;
    codec_finish(&ahead->codec);
    free(ahead);
    return NULL;
}

static void run_finish(struct chunk_run *run, size_t taken)
{
    while (taken < run->count)
        free(run->pages[taken++]);
}

void read_ahead_destroy(struct read_ahead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->is_stopping = true;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->changed);
    pthread_join(ahead->thread, NULL);
    for (size_t i = 0; i < ahead->queue_count; i++) {
        run_finish(&ahead->queues[i].current, ahead->queues[i].taken);
        run_finish(&ahead->queues[i].coming, 0);
    }
    codec_finish(&ahead->codec);
    free(ahead);
}

static void queue_order_run(struct chunk_queue *queue)
{
    struct read_ahead *ahead = queue->owner;

    queue->coming.count = 0;
    pthread_mutex_lock(&ahead->lock);
    queue->is_filled = false;
    queue->next_job = NULL;
    *(ahead->first_job ? &ahead->last_job->next_job : &ahead->first_job) = queue;
    ahead->last_job = queue;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->changed);
}

struct chunk_queue *read_ahead_add(struct read_ahead *ahead, struct chunk_range range)
{
    struct chunk_queue *queue = &ahead->queues[ahead->queue_count++];

    queue->owner = ahead;
    queue->rest = range;
    queue_order_run(queue);
    return queue;
}

char *chunk_queue_take(struct chunk_queue *queue, struct codec_block *block)
{
    struct read_ahead *ahead = queue->owner;

    if (queue->taken == queue->current.count) {
        pthread_mutex_lock(&ahead->lock);
        while (!queue->is_filled)
            pthread_cond_wait(&ahead->changed, &ahead->lock);
        pthread_mutex_unlock(&ahead->lock);
        if (queue->coming.count == 0)
            return NULL;
        queue->current = queue->coming;
        queue->taken = 0;
        queue_order_run(queue);
    }
    *block = queue->current.blocks[queue->taken];
    return queue->current.pages[queue->taken++];
}
