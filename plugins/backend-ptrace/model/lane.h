/*
 * A lane is one of the tracer's threads. The kernel takes ptrace calls for a task only from the
 * thread that traces it, so each process belongs to one lane, and so do the children that it has
 * there. The first lane is the thread of the plugin's run.
 */
#ifndef PTRACE_LANE_H
#define PTRACE_LANE_H

#include "sys/task_files.h"
#include "sys/waiter.h"

#include <pthread.h>
#include <stdatomic.h>

struct lane {
    struct lane *next;
    pthread_t id;
    bool called;          /* another lane has left work for it */
    bool ended;           /* its thread is ready to be joined */
    unsigned exiting;     /* how many of its threads are past their exit stop */
    atomic_bool resuming; /* it has let go of the lock to resume a thread, and may not have yet */
    pid_t last_caller;    /* the last of its tasks that the filter stopped */
    unsigned stops;
    size_t turn; /* a cursor over the threads, at the next to be asked for a stop */
    unsigned stops_before_turn;
    struct early_stop *early_stops; /* of tasks seen before the fork that made them */

    /* It uses these without the lock. */
    struct waiter waiter;
    struct memory *memory;
    struct task_files files;
    struct pending_touch *spare_touch;
};

/* Both return NULL without memory. */
struct lane *lane_create_first(const struct procfs *procfs);
struct lane *lane_create_other(const struct lane *first);
void lane_destroy(struct lane *lane);

#endif
