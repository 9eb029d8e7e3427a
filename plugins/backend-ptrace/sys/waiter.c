#include "sys/waiter.h"

#include "command_events.h"

#include <errno.h>
#include <sched.h>
#include <sys/wait.h>

#define ANY_TRACEE (__WALL | __WNOTHREAD)

#define MICROSECONDS INT64_C(1000)
#define POLL_TIME    (800 * MICROSECONDS)
/* A yield that takes longer has run another task, so the processor was not spare. */
#define IDLE_YIELD    (40 * MICROSECONDS)
#define SHORTEST_REST (200 * MICROSECONDS)
#define LONGEST_REST  (100000 * MICROSECONDS)

static void rest(struct waiter *waiter, int64_t now)
{
    waiter->rest = 2 * waiter->rest + SHORTEST_REST;
    if (waiter->rest > LONGEST_REST)
        waiter->rest = LONGEST_REST;
    waiter->rest_until = now + waiter->rest;
}

static int wait_for(struct stop *stop, int flags)
{
    stop->tid = wait4(-1, &stop->status, ANY_TRACEE | flags, &stop->usage);
    return stop->tid > 0 ? 0 : stop->tid == 0 ? -EAGAIN : -errno;
}

int waiter_next(struct waiter *waiter, struct stop *stop)
{
    int64_t start = backend_now_ns();
    for (int64_t now = start; now >= waiter->rest_until && now < start + POLL_TIME;) {
        int error = wait_for(stop, WNOHANG);
        if (error != -EAGAIN) {
            waiter->rest -= waiter->rest / 8;
            return error;
        }
        int64_t before = backend_now_ns();
        sched_yield();
        now = backend_now_ns();
        if (now - before > IDLE_YIELD)
            rest(waiter, now);
    }
    return wait_for(stop, 0);
}
