#include "binary/merge.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

/* trace-cmd's chunks hold ten pages. The second limit is over all the buffers. */
#define CHUNK_LIMIT     (16U << 20)
#define CHUNK_SUM_LIMIT (1U << 30)

#define RECORDS_PER_STOP_CHECK 1024
#define FOLLOW_WAIT_MS         25
#define WAITS_PER_STATS_CHECK  40

#define REASON_OVERWRITTEN "the trace buffer overran"

/* A heap of the buffers that have a record, the earliest first. */
struct merge {
    struct capture *capture;
    uint32_t chunk_limit;
    size_t count;
    struct cpu_buffer *heap[];
};

static struct merge *merge_create(struct capture *capture)
{
    struct merge *merge =
        calloc(1, sizeof(*merge) + capture->cpu_count * sizeof(struct cpu_buffer *));
    uint32_t share = CHUNK_SUM_LIMIT / (capture->cpu_count + 1);

    if (merge) {
        merge->capture = capture;
        merge->chunk_limit = share < CHUNK_LIMIT ? share : CHUNK_LIMIT;
    }
    return merge;
}

static bool comes_before(const struct cpu_buffer *a, const struct cpu_buffer *b)
{
    return a->record.time != b->record.time ? a->record.time < b->record.time : a < b;
}

static void heap_sink(struct merge *merge, size_t at)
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

static int merge_advance(struct merge *merge, struct cpu_buffer *buffer)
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
    for (size_t i = 0; i < merge->capture->cpu_count; i++) {
        struct cpu_buffer *buffer = &merge->capture->cpus[i];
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

/* Where the buffer stands: at its record, if it has one. */
static struct trace_header header_of(const struct capture *capture, const struct cpu_buffer *buffer)
{
    struct trace_header header = TRACE_HEADER_UNKNOWN;

    header.cpu = buffer->cpu;
    if (buffer->instance)
        header.instance = span_of_string(buffer->instance);
    if (buffer->has_record) {
        header.clock = capture->time_multiplier ? TRACE_CLOCK_NS : buffer->clock;
        header.time = time_convert(capture, buffer->record.time);
    }
    return header;
}

static int send_gap(struct capture *capture, struct cpu_buffer *buffer)
{
    struct emitter *emitter = &capture->decoder.emitter;
    struct trace_header where = header_of(capture, buffer);
    int error = 0;

    if (buffer->gap.overwritten)
        error = emitter_send_loss(emitter, buffer->gap.overwritten, REASON_OVERWRITTEN, &where);
    if (error == 0 && buffer->gap.uncounted)
        error = emitter_send_loss(emitter, -1, REASON_OVERWRITTEN, &where);
    if (error == 0 && buffer->gap.damaged)
        error = emitter_send_loss(emitter, -1, "the input is damaged", &where);
    buffer->reported.overwritten += buffer->gap.overwritten;
    buffer->has_gap = false;
    memset(&buffer->gap, 0, sizeof(buffer->gap));
    return error;
}

/* Sends the part of a counter in stats that has not been sent. */
static int send_counter(struct capture *capture, const struct cpu_buffer *buffer, uint64_t total,
                        uint64_t *reported, const char *reason)
{
    struct trace_header where = {.cpu = buffer->cpu};
    uint64_t before = *reported;

    if (total <= before)
        return 0;
    *reported = total;
    return emitter_send_loss(&capture->decoder.emitter, total - before, reason, &where);
}

/* Until the end, a page may yet say where records were overwritten. */
static int send_stats(struct capture *capture, bool at_end)
{
    int error = capture->refresh ? capture->refresh(capture->context, true) : 0;

    for (size_t i = 0; i < capture->cpu_count && error == 0; i++) {
        struct cpu_buffer *buffer = &capture->cpus[i];

        if (at_end && buffer->has_gap)
            error = send_gap(capture, buffer);
        if (at_end && error == 0)
            error = send_counter(capture, buffer, buffer->stats.overwritten,
                                 &buffer->reported.overwritten,
                                 REASON_OVERWRITTEN ", by the count in its stats");
        if (error == 0)
            error = send_counter(capture, buffer, buffer->stats.dropped, &buffer->reported.dropped,
                                 "the trace buffer was full");
        if (error == 0)
            error = send_counter(capture, buffer, buffer->stats.nested, &buffer->reported.nested,
                                 "nested events filled the trace buffer");
    }
    return error;
}

/* Sends the earliest record. */
static int merge_step(struct merge *merge)
{
    struct capture *capture = merge->capture;
    struct cpu_buffer *buffer = merge->heap[0];
    struct trace_header header = header_of(capture, buffer);
    int error = buffer->has_gap ? send_gap(capture, buffer) : 0;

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
        error = capture->refresh(capture->context, false);
    while (error == 0 && merge->count > 0 && merge->heap[0]->record.time <= horizon)
        error = merge_step(merge);

    *busy = false;
    for (size_t i = 0; i < capture->cpu_count; i++) {
        *busy |= capture->cpus[i].busy;
        capture->cpus[i].busy = false;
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

    for (size_t i = 0; i < capture->cpu_count; i++)
        fds[i] = (struct pollfd){.fd = capture->cpus[i].fd, .events = POLLIN};
    tw_source_flush(capture->host);
    while (error == 0 && !source_stopping(capture->host)) {
        error = follow_round(merge, &busy);
        /* Names are read after a wait, and now and then when there is no time for one. */
        if (error == 0 && busy && ++rounds % 64 == 0)
            error = capture->refresh(capture->context, false);
        if (error < 0 || busy)
            continue;
        if (++waits % WAITS_PER_STATS_CHECK == 0)
            error = send_stats(capture, false);
        tw_source_flush(capture->host);

        /* The kernel wakes a reader only once a buffer has filled to its buffer_percent. */
        poll(fds, capture->cpu_count, FOLLOW_WAIT_MS);
        for (size_t i = 0; i < capture->cpu_count; i++) {
            if (fds[i].revents & ~POLLIN)
                fds[i].fd = -1;
        }
    }
    return error;
}

int merge_follow(struct capture *capture)
{
    struct merge *merge = merge_create(capture);
    struct pollfd *fds = calloc(capture->cpu_count + 1, sizeof(*fds));
    int error = merge && fds ? follow_until_stopped(merge, fds) : -ENOMEM;

    free(fds);
    free(merge);
    return error;
}

/* Live buffers may fill as fast as they are read, so the end is set by what they hold now. */
static int live_set_end(struct capture *capture)
{
    int error = capture->refresh(capture->context, true);

    for (size_t i = 0; i < capture->cpu_count; i++) {
        struct cpu_buffer *buffer = &capture->cpus[i];

        buffer->record_limit =
            buffer->records_read + buffer->stats.entries + buffer->layout.page_size;
    }
    return error < 0 ? error : capture->refresh(capture->context, false);
}

int merge_to_end(struct capture *capture)
{
    struct merge *merge = merge_create(capture);
    bool live = capture->refresh != NULL;
    bool stopped = false;

    if (!merge)
        return -ENOMEM;
    int error = live ? live_set_end(capture) : 0;

    if (error == 0)
        error = merge_fill(merge);
    for (unsigned sent = 0; error == 0 && merge->count > 0 && !stopped; sent++) {
        error = merge_step(merge);
        if (sent % RECORDS_PER_STOP_CHECK == 0)
            stopped = source_stopping(capture->host) && !live;
    }
    free(merge);

    if (error == 0)
        error = emitter_drain(&capture->decoder.emitter);
    if (error < 0 || (!live && source_stopping(capture->host)))
        return error;
    error = send_stats(capture, true);
    return error < 0 ? error : capture_report_damage(capture);
}
