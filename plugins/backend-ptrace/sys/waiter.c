#include "sys/waiter.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANY_TRACEE (__WALL | __WNOTHREAD)

#define POLL_TIME (800 * TW_MICROSECOND)
/* A yield that takes longer has run another task, so the processor was not spare. */
#define IDLE_YIELD       (40 * TW_MICROSECOND)
#define SHORTEST_BACKOFF (200 * TW_MICROSECOND)
#define LONGEST_BACKOFF  (100000 * TW_MICROSECOND)
#define LOAD_LIFETIME    (2000 * TW_MICROSECOND)

void waiter_init(struct waiter *waiter, const struct procfs *procfs)
{
    *waiter = (struct waiter){.load_file = procfs_open_file(procfs->fd, "loadavg")};
    cpu_set_t allowed;
    waiter->processors =
        sched_getaffinity(0, sizeof allowed, &allowed) < 0 ? 1 : CPU_COUNT(&allowed);
}

void waiter_finish(struct waiter *waiter)
{
    if (waiter->load_file >= 0)
        close(waiter->load_file);
}

/*
 * Whether any task is waiting for a processor. A yield would show that too, but only by losing
 * this thread a time slice, for which every stopped tracee would have to wait.
 */
static bool is_overloaded(struct waiter *waiter, int64_t now)
{
    char text[128] = "";
    if (now < waiter->load_read_at + LOAD_LIFETIME ||
        pread(waiter->load_file, text, sizeof text - 1, 0) <= 0)
        return false;
    const char *slash = strchr(text, '/'); /* as in "0.20 0.18 0.12 3/80 11206" */
    const char *runnable = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    if (runnable && strtol(runnable, NULL, 10) > waiter->processors)
        return true;
    waiter->load_read_at = now;
    return false;
}

static void back_off(struct waiter *waiter, int64_t now)
{
    waiter->backoff = 2 * waiter->backoff + SHORTEST_BACKOFF;
    if (waiter->backoff > LONGEST_BACKOFF)
        waiter->backoff = LONGEST_BACKOFF;
    waiter->next_poll_at = now + waiter->backoff;
}

static int wait_for(pid_t tid, struct stop *stop, int flags)
{
    stop->tid = wait4(tid, &stop->status, ANY_TRACEE | flags, &stop->usage);
    return stop->tid > 0 ? 0 : stop->tid == 0 ? -EAGAIN : -errno;
}

int waiter_take(pid_t tid, struct stop *stop)
{
    return wait_for(tid, stop, WNOHANG);
}

int waiter_next(struct waiter *waiter, struct stop *stop)
{
    int64_t start = tw_clock_now();
    if (start >= waiter->next_poll_at && is_overloaded(waiter, start))
        back_off(waiter, start);
    for (int64_t now = start; now >= waiter->next_poll_at && now < start + POLL_TIME;) {
        int error = wait_for(-1, stop, WNOHANG);
        if (error != -EAGAIN) {
            waiter->backoff -= waiter->backoff / 8;
            return error;
        }
        int64_t before = tw_clock_now();
        sched_yield();
        now = tw_clock_now();
        if (now - before > IDLE_YIELD)
            back_off(waiter, now);
    }
    return wait_for(-1, stop, 0);
}
