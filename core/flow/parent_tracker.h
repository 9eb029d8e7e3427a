/* ParentTracker: turns one source's forks, execs and exits into links between exec events. */
#ifndef TW_PARENT_TRACKER_H
#define TW_PARENT_TRACKER_H

#include <tracewire/sdk/base/idmap.h>

#include <stdbool.h>

struct parent_link {
    int kind; /* TW_LINK_* */
    uint64_t id;
};

/* All zero is an empty one. */
struct parent_tracker {
    struct tw_idmap processes;
};

/* `child` is a new process, whatever had its pid before. Returns 0 or -ENOMEM. */
int parent_tracker_fork(struct parent_tracker *tracker, int32_t parent, int32_t child);

/* Notes exec event `id` and gives its link. Returns 0 or -ENOMEM. */
int parent_tracker_exec(struct parent_tracker *tracker, int32_t pid, uint64_t id, bool succeeded,
                        struct parent_link *link);

/* The exec event whose program the process is running; 0 if that began before the trace. */
uint64_t parent_tracker_program(const struct parent_tracker *tracker, int32_t pid);

/* The process's exec events so far, valid until the next call. */
const uint64_t *parent_tracker_execs(const struct parent_tracker *tracker, int32_t pid,
                                     size_t *count);

void parent_tracker_exit(struct parent_tracker *tracker, int32_t pid);
void parent_tracker_finish(struct parent_tracker *tracker);

#endif
