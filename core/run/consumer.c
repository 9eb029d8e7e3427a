#include "run/consumer.h"

#include "base/clock.h"
#include "run/dispatch.h"
#include "run/report.h"
#include "run/sink.h"

#include <stdlib.h>
#include <sys/eventfd.h>

/* Under a flood, sinks are still flushed and their descriptors polled this often. */
#define FLUSH_INTERVAL (50 * MILLISECOND)
#define POLL_INTERVAL  (5 * MILLISECOND)
/*
 * After the channel runs dry, the consumer sleeps this long before it asks to be woken. A busy
 * source then hands over without a system call, and its lines are written together.
 */
#define DOZE_MILLISECONDS 4

#define MAX_WATCHES 256

static void flush_sinks(struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];
        const struct tw_host *host = sink->host;

        if (sink->working && host->plugin->flush)
            sink_check(sink, host->plugin->flush(host->instance));
        if (sink->working && sink->has_output)
            sink_check(sink, output_flush(&sink->output));
    }
}

static bool pass_signals(struct run *run)
{
    unsigned signals = run->sink_signals ? atomic_exchange(&run->sink_signals, 0) : 0;

    for (int number = 1; number < 32 && signals >> number; number++) {
        for (size_t i = 0; (signals & 1U << number) && i < run->sink_count; i++) {
            const struct tw_host *host = run->sinks[i].host;

            if (run->sinks[i].working && host->plugin->signal)
                sink_check(&run->sinks[i], host->plugin->signal(host->instance, number));
        }
    }
    return signals != 0;
}

static bool is_watching(const struct sink *sink, int fd)
{
    for (size_t i = 0; i < sink->watches.count; i++) {
        if (sink->watches.items[i].fd == fd)
            return true;
    }
    return false;
}

/* Waits for the channel or a sink's descriptor. Returns whether any sink was called. */
static bool poll_sinks(struct run *run, int timeout)
{
    struct pollfd fds[MAX_WATCHES + 1] = {{.fd = run->channel.wake_fd, .events = POLLIN}};
    struct sink *owners[MAX_WATCHES + 1];
    bool called = false;
    size_t count = 1;
    eventfd_t wakes;

    for (size_t i = 0; i < run->sink_count; i++) {
        for (size_t j = 0; j < run->sinks[i].watches.count && count <= MAX_WATCHES; j++) {
            owners[count] = &run->sinks[i];
            fds[count++] = run->sinks[i].watches.items[j];
        }
    }
    if ((timeout || count > 1) && poll(fds, count, timeout) > 0 && fds[0].revents)
        eventfd_read(fds[0].fd, &wakes);
    for (size_t i = 1; i < count; i++) {
        const struct tw_host *host = owners[i]->host;

        /* An earlier callback may have ended this watch, or the sink. */
        if (fds[i].revents && host->plugin->ready && is_watching(owners[i], fds[i].fd)) {
            sink_check(owners[i], host->plugin->ready(host->instance, fds[i].fd, fds[i].revents));
            called = true;
        }
    }
    return pass_signals(run) || called;
}

/* Returns false if the channel is dry. */
static bool take_batch(struct run *run)
{
    struct batch *batch;
    int result = channel_receive(&run->channel, &batch);
    struct source *source = batch ? batch->sender : &run->sources[0];

    if (batch) {
        for (size_t i = 0; i < batch->count; i++) {
            batch_prefetch(batch, i);
            dispatch_message(source, batch->messages[i]);
        }
        batch->count = 0;
        if (batch->is_last)
            dispatch_source_end(source);
        batch_destroy(batch);
    }
    if (result < 0)
        dispatch_loss(source, 0, "spilled events could not be read back");
    return batch || result < 0;
}

static bool refuse_requests(struct run *run)
{
    if (!run->has_refusals)
        return false;
    run->has_refusals = false;
    for (size_t i = 0; i < run->source_count; i++) {
        if (!(run->sources[i].host->plugin->flags & TW_SOURCE_TAKES_REQUESTS))
            dispatch_refusals(&run->sources[i]);
    }
    return true;
}

static bool trace_is_running(struct run *run)
{
    bool running = run->ended_sources < run->source_count;

    if (!running && run->command.pid) {
        run_lock(run);
        running = !run->command_ended;
        run_unlock(run);
    }
    return running;
}

static void serve_trace(struct run *run)
{
    int64_t flushed = clock_now(), polled = flushed;
    bool unflushed = true;

    while (trace_is_running(run)) {
        bool busy = take_batch(run);
        int64_t now = clock_now();

        busy |= refuse_requests(run);
        unflushed |= busy;
        if (busy && now - polled > POLL_INTERVAL) {
            poll_sinks(run, 0);
            polled = now;
        }
        if (busy ? now - flushed > FLUSH_INTERVAL : unflushed) {
            flush_sinks(run);
            flushed = clock_now();
        }
        if (!busy && !run->has_refusals && channel_arm(&run->channel, unflushed))
            unflushed = poll_sinks(run, unflushed ? DOZE_MILLISECONDS : -1);
    }
}

/* Finishes the sinks that are done, and returns whether any is left. */
static bool finish_done_sinks(struct run *run)
{
    bool left = false;

    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];

        if (sink->working && (!sink->lingers || run->interrupted))
            sink_finish(sink, 0);
        left |= sink->working;
    }
    return left;
}

void consumer_run(struct run *run)
{
    serve_trace(run);
    if (command_exec_failed(&run->command, run->pipeline))
        report_line(run, "%s", run->pipeline->error.text);
    dispatch_end(run);
    while (finish_done_sinks(run)) {
        flush_sinks(run);
        if (finish_done_sinks(run))
            poll_sinks(run, -1);
    }
}
