#include "binary/capture/loss.h"

#include <stdlib.h>

#define REASON_OVERWRITTEN "the trace buffer overran"

static uint64_t excess(uint64_t total, uint64_t part)
{
    return total > part ? total - part : 0;
}

static int gaps_measure(struct cpu_buffer *buffer, uint32_t chunk_limit)
{
    struct cpu_buffer trial = *buffer;
    size_t uncounted = 0;
    int error;

    do {
        error = cpu_buffer_advance(&trial, chunk_limit);
        uncounted += trial.gap.uncounted;
        trial.gap.uncounted = false;
    } while (error == 0 && trial.has_record && uncounted < 2);
    if (uncounted == 1)
        buffer->sole_gap = excess(buffer->stats.overwritten, trial.gap.overwritten);
    free(trial.pages);
    return error;
}

int loss_measure_gaps(struct capture *capture, uint32_t chunk_limit)
{
    int error = 0;

    for (size_t i = 0; i < capture->cpus.count && error == 0; i++) {
        if (capture->cpus.items[i].stats.overwritten > 0)
            error = gaps_measure(&capture->cpus.items[i], chunk_limit);
    }
    return error;
}

static int count_send(struct capture *capture, uint64_t count, uint64_t *reported,
                      const char *reason, const struct trace_header *where)
{
    *reported += count;
    return count ? emitter_send_loss(&capture->decoder.emitter, count, reason, where) : 0;
}

int loss_send_gap(struct capture *capture, struct cpu_buffer *buffer,
                  const struct trace_header *where)
{
    struct emitter *emitter = &capture->decoder.emitter;
    uint64_t count = buffer->gap.overwritten;
    bool uncounted = buffer->gap.uncounted;

    if (buffer->live) {
        /* This may take in a gap that the next page tells of, which then counts as none. */
        capture->refresh_stats(capture->context, buffer);
        count = excess(buffer->stats.overwritten, buffer->reported.overwritten);
        uncounted = false;
    } else if (uncounted && buffer->sole_gap > 0) {
        count += buffer->sole_gap;
        uncounted = false;
    }
    int error =
        count_send(capture, count, &buffer->reported.overwritten, REASON_OVERWRITTEN, where);

    if (error == 0 && uncounted)
        error = emitter_send_loss(emitter, -1, REASON_OVERWRITTEN, where);
    if (error == 0 && buffer->gap.damaged)
        error = emitter_send_loss(emitter, -1, "the input is damaged", where);
    buffer->has_gap = false;
    memset(&buffer->gap, 0, sizeof(buffer->gap));
    return error;
}

int loss_send_dropped(struct capture *capture)
{
    int error = 0;

    for (size_t i = 0; i < capture->cpus.count && error == 0; i++) {
        struct cpu_buffer *buffer = &capture->cpus.items[i];
        struct cpu_stats *reported = &buffer->reported;
        struct trace_header where = {.cpu = buffer->cpu};

        if (buffer->live)
            capture->refresh_stats(capture->context, buffer);
        error = count_send(capture, excess(buffer->stats.dropped, reported->dropped),
                           &reported->dropped, "the trace buffer was full", &where);
        if (error == 0)
            error = count_send(capture, excess(buffer->stats.nested, reported->nested),
                               &reported->nested, "nested events filled the trace buffer", &where);
    }
    return error;
}

int loss_send_rest(struct capture *capture)
{
    int error = 0;

    for (size_t i = 0; i < capture->cpus.count && error == 0; i++) {
        struct cpu_buffer *buffer = &capture->cpus.items[i];
        uint64_t *reported = &buffer->reported.overwritten;
        struct trace_header where = {.cpu = buffer->cpu};

        if (buffer->has_gap)
            error = loss_send_gap(capture, buffer, &where);
        if (error == 0)
            error = count_send(capture, excess(buffer->stats.overwritten, *reported), reported,
                               REASON_OVERWRITTEN ", by the count in its stats", &where);
    }
    return error < 0 ? error : loss_send_dropped(capture);
}
