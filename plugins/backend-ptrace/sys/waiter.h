/*
 * Waiting for the next stop. Waking a sleeping tracer costs more than most stops do, and stops come
 * in runs. So while a processor is to spare, the waiter polls for a moment before it sleeps.
 * A follower never polls. It keeps to its tracee's processor, which is free whenever that stops.
 */
#ifndef PTRACE_WAITER_H
#define PTRACE_WAITER_H

#include "procfs.h"

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

struct waiter {
    int load_file; /* /proc/loadavg, or a negative errno */
    cpu_set_t allowed;
    bool follows;
    int processor; /* where it follows; -1 at first */
    int64_t load_read_at;
    int64_t rest_until; /* it does not poll before then */
    int64_t rest;       /* how long that was, which grows while the processors stay busy */
};

void waiter_init(struct waiter *waiter, const struct procfs *procfs);
void waiter_init_follower(struct waiter *waiter, const struct waiter *first);
void waiter_finish(struct waiter *waiter);

/* Whether it would poll, were the processors not busy. */
bool waiter_rests(const struct waiter *waiter, int64_t now);

/* Moves the calling thread to the processor that a task's stat file names. */
void waiter_follow(struct waiter *waiter, int stat_file);

/* What wait4 reports: a stop, or the end of a task. */
struct stop {
    pid_t tid;
    int status;
    struct rusage usage;
};

/* The PTRACE_EVENT_ that a wait status names, or 0. */
static inline int status_event(int status)
{
    return status >> 16;
}

/*
 * Waits for any tracee of this thread. With `peek`, that fills in only the id. waiter_take fetches
 * the stop of the task with that id, and never waits. Both return 0 or a negative errno.
 */
int waiter_next(struct waiter *waiter, struct stop *stop, bool peek);
int waiter_take(struct stop *stop);

#endif
