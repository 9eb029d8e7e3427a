#include "runtime/sinks/sink_thread.h"

#include "runtime/sinks/rotation.h"
#include "runtime/sinks/sink.h"

#include <tracewire/sdk/base/clock.h>

#include <sys/eventfd.h>

/* Under a flood, sinks are still flushed and their descriptors polled this often. */
#define FLUSH_INTERVAL (50 * TW_MILLISECOND)
#define POLL_INTERVAL  (5 * TW_MILLISECOND)
/*
 * After the channel runs dry, the thread sleeps this long before it asks to be woken. A busy source
 * then hands over without a system call, and its lines are written together.
 */
#define IDLE_DELAY_MS 4

/* The list to poll starts with the channel and the caller's descriptor. */
#define FIRST_WATCH 2

static void flush_sinks(struct sink_thread *thread)
{
    for (size_t i = 0; i < thread->sinks.count; i++) {
        struct sink *sink = thread->sinks.items[i];
        const struct tw_host *host = sink->host;

        if (sink->working && host->plugin->flush)
            sink_check(sink, host->plugin->flush(host->instance));
        if (sink->working && sink->has_output)
            sink_check(sink, sink_flush_output(sink));
    }
}

static bool pass_signals(struct sink_thread *thread)
{
    unsigned signals = thread->signals ? atomic_exchange(&thread->signals, 0) : 0;

    for (int number = 1; number < 32 && signals >> number; number++) {
        for (size_t i = 0; (signals & 1U << number) && i < thread->sinks.count; i++) {
            struct sink *sink = thread->sinks.items[i];

            if (number == SIGUSR1)
                rotation_review(sink, true);
            else if (sink->working && sink->host->plugin->signal)
                sink_check(sink, sink->host->plugin->signal(sink->host->instance, number));
        }
    }
    return signals != 0;
}

static bool is_watching(const struct sink *sink, int fd)
{
    const struct sink_schedule *schedule = &sink->host->schedule;

    for (size_t i = 0; sink->working && i < schedule->watches.count; i++) {
        if (schedule->watches.items[i].fd == fd)
            return true;
    }
    return false;
}

static void shorten_timeout(int *timeout, int64_t time)
{
    int64_t left = time == TW_NEVER ? 0 : (time - tw_clock_now()) / TW_MILLISECOND + 1;

    if (time != TW_NEVER && (*timeout < 0 || left < *timeout))
        *timeout = left < 0 ? 0 : left < INT_MAX ? (int)left : INT_MAX;
}

/* Adds a sink's watches to the list to poll, and shortens the timeout to its timer. */
static void add_watches(struct sink *sink, int *timeout)
{
    const struct sink_schedule *schedule = &sink->host->schedule;

    shorten_timeout(timeout, rotation_review(sink, false));
    for (size_t i = 0; sink->working && i < schedule->watches.count; i++)
        sink_check(sink, TW_ARRAY_ADD(&sink->thread->polled, schedule->watches.items[i]));
    sink->polled_end = sink->thread->polled.count;
    if (sink->working && schedule->wake_time)
        shorten_timeout(timeout, schedule->wake_time);
}

static bool call_timer(struct sink *sink)
{
    struct tw_host *host = sink->host;

    if (!sink->working || !host->schedule.wake_time || tw_clock_now() < host->schedule.wake_time)
        return false;
    host->schedule.wake_time = 0;
    if (host->plugin->timer)
        sink_check(sink, host->plugin->timer(host->instance));
    return true;
}

/* Returns whether any sink was called. */
static bool poll_sinks(struct sink_thread *thread, int fd, int timeout)
{
    struct pollfd *fds = thread->polled.items;
    bool called = false;
    eventfd_t wakes;

    fds[0] = (struct pollfd){.fd = thread->channel->wake_fd, .events = POLLIN};
    fds[1] = (struct pollfd){.fd = fd, .events = POLLIN};
    thread->polled.count = FIRST_WATCH;
    for (size_t i = 0; i < thread->sinks.count; i++)
        add_watches(thread->sinks.items[i], &timeout);
    fds = thread->polled.items;
    thread->busy_since = 0;
    if ((timeout || thread->polled.count > FIRST_WATCH) &&
        poll(fds, thread->polled.count, timeout) > 0 && fds[0].revents)
        eventfd_read(fds[0].fd, &wakes);
    thread->busy_since = tw_clock_now();
    for (size_t i = 0, at = FIRST_WATCH; i < thread->sinks.count; i++) {
        struct sink *sink = thread->sinks.items[i];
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
    return pass_signals(thread) || called;
}

void sink_thread_keep_up(struct sink_thread *thread, bool busy, int64_t now)
{
    enum permit permit = thread->run->permit;

    /* What waited for the permit can be written now. */
    thread->unflushed |= busy || permit != thread->permit_seen;
    thread->permit_seen = permit;
    if (busy && now - thread->polled_at > POLL_INTERVAL) {
        poll_sinks(thread, -1, 0);
        thread->polled_at = now;
    }
    if (busy ? now - thread->flushed_at > FLUSH_INTERVAL : thread->unflushed) {
        flush_sinks(thread);
        thread->flushed_at = tw_clock_now();
    }
}

void sink_thread_wait(struct sink_thread *thread, int fd)
{
    int timeout = thread->unflushed ? IDLE_DELAY_MS : -1;

    if (thread->wake_time)
        shorten_timeout(&timeout, thread->wake_time);
    thread->unflushed = poll_sinks(thread, fd, timeout);
}

/* Finishes the sinks that are done, and returns whether any is left. */
static bool finish_done_sinks(struct sink_thread *thread)
{
    bool left = false;

    thread->busy_since = 0; /* a report may well take long to finish */
    for (size_t i = 0; i < thread->sinks.count; i++) {
        struct sink *sink = thread->sinks.items[i];

        if (sink->working && (!sink->host->schedule.lingers || thread->run->interrupted))
            sink_finish(sink, 0);
        left |= sink->working;
    }
    return left;
}

void sink_thread_finish_sinks(struct sink_thread *thread)
{
    while (finish_done_sinks(thread)) {
        flush_sinks(thread);
        if (finish_done_sinks(thread))
            poll_sinks(thread, -1, -1);
    }
}
