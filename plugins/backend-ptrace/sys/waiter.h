/*
 * Waiting for the next stop. Waking a sleeping tracer costs more than most stops do, and stops come
 * in runs. So while a processor is to spare, the waiter polls for a moment before it sleeps.
 */
#ifndef PTRACE_WAITER_H
#define PTRACE_WAITER_H

#include "procfs.h"

#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

struct waiter {
    int load_file; /* /proc/loadavg, or a negative errno */
    int processors;
    int64_t load_read_at;
    int64_t next_poll_at;
    int64_t backoff; /* how long it last did not poll, which grows while the processors stay busy */
};

void waiter_init(struct waiter *waiter, const struct procfs *procfs);
void waiter_finish(struct waiter *waiter);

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
 * Wait for any tracee of this thread, and fetch the stop of one if it has any. Both return 0 or a
 * negative errno.
 */
int waiter_next(struct waiter *waiter, struct stop *stop);
int waiter_take(pid_t tid, struct stop *stop);

#endif
