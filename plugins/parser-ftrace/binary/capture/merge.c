#include "binary/capture/merge.h"

#include "binary/capture/loss.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

#define RECORDS_PER_STOP_CHECK 1024
#define LOOK_AHEAD_RECORDS     10000
#define FOLLOW_WAIT_MS         25
#define WAITS_PER_STATS_CHECK  40

/* A heap of the buffers that have a record, the earliest first. */
struct merge {
    struct capture *capture;
    uint32_t chunk_limit;
    struct read_ahead *ahead;
    size_t count;
    struct cpu_buffer *heap[];
};

/* Reads the start of each file's buffer, so that its first system calls have names too. */
static void syscalls_look_ahead(struct capture *capture, uint32_t chunk_limit)
{
    struct decoder *decoder = &capture->decoder;

    if (!format_set_find(&decoder->formats, span_of_string("sys_exit"), NULL))
        return;
    for (size_t i = 0; i < capture->cpus.count; i++) {
        struct cpu_buffer trial = capture->cpus.items[i];

        while (syscalls_undecided(&decoder->emitter.syscalls) &&
               trial.records_read < LOOK_AHEAD_RECORDS &&
               cpu_buffer_advance(&trial, chunk_limit) == 0 && trial.has_record)
            decoder_look_ahead(decoder, &trial.record);
        free(trial.pages);
    }
}

static struct merge *merge_create(struct capture *capture)
{
    struct merge *merge =
        calloc(1, sizeof(*merge) + capture->cpus.count * sizeof(struct cpu_buffer *));
    uint32_t share = MIB(CHUNK_SUM_LIMIT_MIB) / (capture->cpus.count + 1);

    if (merge) {
        merge->capture = capture;
        merge->chunk_limit = MIN(share, MIB(CHUNK_LIMIT_MIB));
    }
    return merge;
}

/* Without a second thread, each buffer decompresses its own chunks. */
static void merge_read_ahead(struct merge *merge, bool is_on)
{
    struct capture *capture = merge->capture;

    read_ahead_destroy(merge->ahead);
    merge->ahead = is_on && capture->codec.kind != CODEC_NONE
                       ? read_ahead_create(&capture->codec, capture->cpus.count, merge->chunk_limit)
                       : NULL;
    for (size_t i = 0; i < capture->cpus.count; i++)
        cpu_buffer_read_ahead(&capture->cpus.items[i], merge->ahead);
}

static bool comes_before(const struct cpu_buffer *a, const struct cpu_buffer *b)
{
    return a->record.time != b->record.time ? a->record.time < b->record.time : a < b;
}

static inline void heap_sink(struct merge *merge, size_t at)
{
    struct cpu_buffer **heap = merge->heap;
    struct cpu_buffer *moving = heap[at];

    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        if (child + 1 < merge->count && comes_before(heap[child + 1], heap[child]))
            child++;
        if (comes_before(moving, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

__attribute__((always_inline)) static inline int merge_advance(struct merge *merge,
                                                               struct cpu_buffer *buffer)
{
    int error = cpu_buffer_advance(buffer, merge->chunk_limit);

    if (error < 0)
        return tw_host_fail(merge->capture->host, error, "%s: cannot read CPU %d: %s",
                            merge->capture->path, buffer->cpu, strerror(-error));
    return 0;
}

/* Looks for a record in each buffer that has none, and builds the heap. */
static int merge_fill(struct merge *merge)
{
    merge->count = 0;
    for (size_t i = 0; i < merge->capture->cpus.count; i++) {
        struct cpu_buffer *buffer = &merge->capture->cpus.items[i];
        int error = buffer->has_record ? 0 : merge_advance(merge, buffer);

        if (error < 0)
            return error;
        if (buffer->has_record)
            merge->heap[merge->count++] = buffer;
    }
    for (size_t i = merge->count / 2; i-- > 0;)
        heap_sink(merge, i);
    return 0;
}

static uint64_t time_convert(const struct capture *capture, uint64_t stamp)
{
    /* In halves, as the product needs 96 bits. The shift is at most 32. */
    if (capture->time_multiplier)
        stamp = ((stamp & UINT32_MAX) * capture->time_multiplier >> capture->time_shift) +
                ((stamp >> 32) * capture->time_multiplier << (32 - capture->time_shift));
    return stamp + capture->time_offset;
}

static inline struct trace_header header_of(const struct capture *capture,
                                            const struct cpu_buffer *buffer)
{
    struct trace_header header = TRACE_HEADER_UNKNOWN;

    header.cpu = buffer->cpu;
    if (buffer->instance)
        header.instance = span_of_string(buffer->instance);
    header.clock = capture->time_multiplier ? TRACE_CLOCK_NS : buffer->clock;
    header.time = time_convert(capture, buffer->record.time);
    return header;
}

/* Sends the earliest record. */
__attribute__((always_inline)) static inline int merge_step(struct merge *merge)
{
    struct capture *capture = merge->capture;
    struct cpu_buffer *buffer = merge->heap[0];
    struct trace_header header = header_of(capture, buffer);
    int error = buffer->has_gap ? loss_send_gap(capture, buffer, &header) : 0;

    if (error == 0)
        error = decoder_send(&capture->decoder, &buffer->record, &header);
    if (error == -EBADMSG) {
        cpu_buffer_reject(buffer, "a record is too short for the common fields");
        error = 0;
    }
    if (error == 0)
        error = merge_advance(merge, buffer);
    if (!buffer->has_record)
        merge->heap[0] = merge->heap[--merge->count];
    heap_sink(merge, 0);
    return error;
}

static bool source_stopping(struct tw_host *host)
{
    tw_source_next_request(host);
    return tw_source_stopping(host) != 0;
}

/*
 * A buffer that is empty now may still get a record older than another's next. But a record that
 * was already in memory when all the empty ones were looked at again has nothing before it to come.
 */
static int follow_round(struct merge *merge, bool *busy)
{
    struct capture *capture = merge->capture;
    uint64_t horizon = 0;

    for (size_t i = 0; i < merge->count; i++) {
        uint64_t last = cpu_buffer_last_time(merge->heap[i]);

        horizon = last > horizon ? last : horizon;
    }
    int error = merge_fill(merge);

    if (error == 0 && merge->count > 0 && !*busy)
        error = capture->refresh_tasks(capture->context);
    while (error == 0 && merge->count > 0 && merge->heap[0]->record.time <= horizon)
        error = merge_step(merge);
    pack_send(capture->decoder.emitter.pack);

    *busy = false;
    for (size_t i = 0; i < capture->cpus.count; i++) {
        *busy |= capture->cpus.items[i].busy;
        capture->cpus.items[i].busy = false;
    }
    return error;
}

static int follow_until_stopped(struct merge *merge, struct pollfd *fds)
{
    struct capture *capture = merge->capture;
    unsigned rounds = 0;
    unsigned waits = 0;
    bool busy = false;
    int error = 0;

    for (size_t i = 0; i < capture->cpus.count; i++)
        fds[i] = (struct pollfd){.fd = capture->cpus.items[i].fd, .events = POLLIN};
    tw_source_flush(capture->host);
    while (error == 0 && !source_stopping(capture->host)) {
        error = follow_round(merge, &busy);
        /* Names are read after a wait, and now and then when there is no time for one. */
        if (error == 0 && busy && ++rounds % 64 == 0)
            error = capture->refresh_tasks(capture->context);
        if (error < 0 || busy)
            continue;
        if (++waits % WAITS_PER_STATS_CHECK == 0)
            error = loss_send_dropped(capture);
        tw_source_flush(capture->host);

        /* The kernel wakes a reader only once a buffer has filled to its buffer_percent. */
        poll(fds, capture->cpus.count, FOLLOW_WAIT_MS);
        for (size_t i = 0; i < capture->cpus.count; i++) {
            if (fds[i].revents & ~POLLIN)
                fds[i].fd = -1;
        }
    }
    return error;
}

int merge_follow(struct capture *capture)
{
    struct merge *merge = merge_create(capture);
    struct pollfd *fds = calloc(capture->cpus.count + 1, sizeof(*fds));
    int error = merge && fds ? follow_until_stopped(merge, fds) : -ENOMEM;

    free(fds);
    free(merge);
    return error;
}

/* Live buffers may fill as fast as they are read, so the end is set by what they hold now. */
static int live_set_end(struct capture *capture)
{
    for (size_t i = 0; i < capture->cpus.count; i++) {
        struct cpu_buffer *buffer = &capture->cpus.items[i];

        /* A page's worth more, for the records in memory that have not been counted as read. */
        capture->refresh_stats(capture->context, buffer);
        buffer->record_limit =
            buffer->records_read + buffer->stats.entries + buffer->layout.page_size;
    }
    return capture->refresh_tasks(capture->context);
}

int merge_to_end(struct capture *capture)
{
    struct merge *merge = merge_create(capture);
    bool live = capture->refresh_tasks != NULL;
    bool stopped = false;

    if (!merge)
        return -ENOMEM;
    if (!live)
        syscalls_look_ahead(capture, merge->chunk_limit);
    int error = live ? live_set_end(capture) : loss_measure_gaps(capture, merge->chunk_limit);

    merge_read_ahead(merge, error == 0);
    if (error == 0)
        error = merge_fill(merge);
    for (unsigned sent = 0; error == 0 && merge->count > 0 && !stopped; sent++) {
        error = merge_step(merge);
        if (sent % RECORDS_PER_STOP_CHECK == 0)
            stopped = source_stopping(capture->host) && !live;
    }
    merge_read_ahead(merge, false);
    free(merge);
    pack_send(capture->decoder.emitter.pack);

    if (error == 0)
        error = emitter_drain(&capture->decoder.emitter);
    if (error < 0 || (!live && source_stopping(capture->host)))
        return error;
    error = loss_send_rest(capture);
    return error < 0 ? error : capture_report_damage(capture);
}
