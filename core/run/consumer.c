#include "run/consumer.h"

#include "base/clock.h"
#include "run/dispatch.h"
#include "run/progress.h"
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
    const struct sink_wishes *wishes = &sink->host->wishes;

    for (size_t i = 0; sink->working && i < wishes->watches.count; i++) {
        if (wishes->watches.items[i].fd == fd)
            return true;
    }
    return false;
}

/* Adds a sink's watches to the list to poll, and shortens the timeout to its timer. */
static void add_wishes(struct sink *sink, int *timeout)
{
    const struct sink_wishes *wishes = &sink->host->wishes;

    for (size_t i = 0; sink->working && i < wishes->watches.count; i++)
        sink_check(sink, TW_ARRAY_ADD(&sink->run->polled, wishes->watches.items[i]));
    sink->polled_end = sink->run->polled.count;
    if (sink->working && wishes->wake_time) {
        int64_t left = (wishes->wake_time - clock_now() + MILLISECOND - 1) / MILLISECOND;

        if (*timeout < 0 || left < *timeout)
            *timeout = left > 0 ? (int)left : 0;
    }
}

static bool call_timer(struct sink *sink)
{
    struct tw_host *host = sink->host;

    if (!sink->working || !host->wishes.wake_time || clock_now() < host->wishes.wake_time)
        return false;
    host->wishes.wake_time = 0;
    if (host->plugin->timer)
        sink_check(sink, host->plugin->timer(host->instance));
    return true;
}

/* Waits for the channel, or for a sink's descriptor or timer. Returns whether a sink was called. */
static bool poll_sinks(struct run *run, int timeout)
{
    const struct pollfd *fds;
    bool called = false;
    eventfd_t wakes;

    run->polled.items[0] = (struct pollfd){.fd = run->channel.wake_fd, .events = POLLIN};
    run->polled.items[1] = (struct pollfd){run->awaits_exec ? run->command.gate : -1, POLLIN, 0};
    run->polled.count = 2;
    for (size_t i = 0; i < run->sink_count; i++)
        add_wishes(&run->sinks[i], &timeout);
    fds = run->polled.items;
    if ((timeout || run->polled.count > 2) &&
        poll(run->polled.items, run->polled.count, timeout) > 0 && fds[0].revents)
        eventfd_read(fds[0].fd, &wakes);
    if (run->permit == PERMIT_PENDING) {
        run_review_permit(run);
        called = run->permit == PERMIT_GIVEN; /* so that the outputs are flushed */
    }
    for (size_t i = 0, at = 2; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];
        const struct tw_host *host = sink->host;

        for (; at < sink->polled_end; at++) {
            /* An earlier callback may have ended this watch, or the sink. */
            if (fds[at].revents && host->plugin->ready && is_watching(sink, fds[at].fd)) {
                sink_check(sink, host->plugin->ready(host->instance, fds[at].fd, fds[at].revents));
                called = true;
            }
        }
        called |= call_timer(sink);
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

/* Takes about a batch from the merged inputs. Returns false if it has to wait for one. */
static bool take_merged(struct run *run)
{
    struct tw_message *message;
    size_t count = 0;
    void *source;

    for (; count < BATCH_MESSAGES && merger_next(run->merger, &source, &message); count++) {
        if (message)
            dispatch_message(source, message);
        else
            dispatch_source_end(source);
    }
    return count > 0;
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
        int64_t now;

        busy |= run->merger && take_merged(run);
        now = clock_now();
        progress_update(run, now);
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
        if (!busy && !run->has_refusals && channel_arm(&run->channel, unflushed) &&
            (!run->merger || merger_arm(run->merger)))
            unflushed = poll_sinks(run, unflushed ? DOZE_MILLISECONDS : -1);
    }
}

/* Finishes the sinks that are done, and returns whether any is left. */
static bool finish_done_sinks(struct run *run)
{
    bool left = false;

    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];

        if (sink->working && (!sink->host->wishes.lingers || run->interrupted))
            sink_finish(sink, 0);
        left |= sink->working;
    }
    return left;
}

void consumer_run(struct run *run)
{
    progress_start(run);
    serve_trace(run);
    progress_erase(run);
    if (command_exec_failed(&run->command, run->pipeline))
        report_line(run, "%s", run->pipeline->error.text);
    run_review_permit(run);
    dispatch_end(run);
    while (finish_done_sinks(run)) {
        flush_sinks(run);
        if (finish_done_sinks(run))
            poll_sinks(run, -1);
    }
}
