#include "sys/waiter.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANY_TRACEE (__WALL | __WNOTHREAD)

#define POLL_TIME (800 * TW_MICROSECOND)
/* A yield that takes longer has run another task, so the processor was not spare. */
#define IDLE_YIELD    (40 * TW_MICROSECOND)
#define SHORTEST_REST (200 * TW_MICROSECOND)
#define LONGEST_REST  (100000 * TW_MICROSECOND)
#define LOAD_LIFETIME (2000 * TW_MICROSECOND)

void waiter_init(struct waiter *waiter, const struct procfs *procfs)
{
    *waiter = (struct waiter){.load_file = procfs_open_file(procfs->fd, "loadavg")};
    if (sched_getaffinity(0, sizeof waiter->allowed, &waiter->allowed) < 0)
        CPU_SET(0, &waiter->allowed);
}

void waiter_init_follower(struct waiter *waiter, const struct waiter *first)
{
    *waiter = (struct waiter){-EBADF, first->allowed, .follows = true, .processor = -1};
}

void waiter_finish(struct waiter *waiter)
{
    if (waiter->load_file >= 0)
        close(waiter->load_file);
}

bool waiter_rests(const struct waiter *waiter, int64_t now)
{
    return now < waiter->rest_until;
}

void waiter_follow(struct waiter *waiter, int stat_file)
{
    char text[1024] = "";
    if (pread(stat_file, text, sizeof text - 1, 0) <= 0)
        return;
    const char *at = procfs_stat_field(text, PROCFS_STAT_PROCESSOR);
    int processor = at ? (int)strtol(at, NULL, 10) : waiter->processor;
    if (processor == waiter->processor || !CPU_ISSET((size_t)processor, &waiter->allowed))
        return;
    cpu_set_t one = {0};
    CPU_SET((size_t)processor, &one);
    sched_setaffinity(0, sizeof one, &one);
    waiter->processor = processor;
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
    if (runnable && strtol(runnable, NULL, 10) > CPU_COUNT(&waiter->allowed))
        return true;
    waiter->load_read_at = now;
    return false;
}

static void rest(struct waiter *waiter, int64_t now)
{
    waiter->rest = 2 * waiter->rest + SHORTEST_REST;
    if (waiter->rest > LONGEST_REST)
        waiter->rest = LONGEST_REST;
    waiter->rest_until = now + waiter->rest;
}

static int wait_for(pid_t tid, struct stop *stop, int flags)
{
    siginfo_t info = {0};
    if (flags & WNOWAIT)
        stop->tid = waitid(P_ALL, 0, &info, ANY_TRACEE | WEXITED | flags) < 0 ? -1 : info.si_pid;
    else
        stop->tid = wait4(tid, &stop->status, ANY_TRACEE | flags, &stop->usage);
    return stop->tid > 0 ? 0 : stop->tid == 0 ? -EAGAIN : -errno;
}

int waiter_take(struct stop *stop)
{
    /* A thread that has been killed since is no longer at its stop, and may have lost its id. */
    return wait_for(stop->tid, stop, WNOHANG) < 0 ? -EAGAIN : 0;
}

int waiter_next(struct waiter *waiter, struct stop *stop, bool peek)
{
    int flags = peek ? WNOWAIT : 0;
    if (waiter->follows)
        return wait_for(-1, stop, flags);
    int64_t start = tw_clock_now();
    if (start >= waiter->rest_until && is_overloaded(waiter, start))
        rest(waiter, start);
    for (int64_t now = start; now >= waiter->rest_until && now < start + POLL_TIME;) {
        int error = wait_for(-1, stop, flags | WNOHANG);
        if (error != -EAGAIN) {
            waiter->rest -= waiter->rest / 8;
            return error;
        }
        int64_t before = tw_clock_now();
        sched_yield();
        now = tw_clock_now();
        if (now - before > IDLE_YIELD)
            rest(waiter, now);
    }
    return wait_for(-1, stop, flags);
}
