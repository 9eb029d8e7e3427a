/* The tracks that one source's trace events are drawn on, and the slices that are open on them. */
#ifndef PERFETTO_TASKS_H
#define PERFETTO_TASKS_H

#include "kernel/scheduling.h"
#include "trace/nest.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

/*
 * A thread, or a CPU where no thread is known. A marker begins inside the write that makes it and
 * ends in another, so markers and functions cannot share a track.
 */
struct task {
    uint64_t track;
    struct nest markers;
    struct nest functions;
};

/* All zeros but `writer` is empty. */
struct tasks {
    struct writer *writer;
    struct tw_idmap by_key;
    struct tw_idmap processes; /* the track of each pid */
    struct tw_idmap counters;  /* the track of each hash of a pid and a name */
    size_t sweep_at;
    struct scheduling scheduling;
};

void tasks_finish(struct tasks *tasks);

/* An event's task, until the next call; NULL without memory. `tgid` is a hint, 0 for none. */
struct task *tasks_get(struct tasks *tasks, const struct tw_message *event, int32_t tgid);

/* The track of a process's counter. */
uint64_t tasks_counter(struct tasks *tasks, int32_t pid, const char *name, size_t length);

/* Closes every open slice, saying why. */
void tasks_end_slices(struct tasks *tasks, int64_t time, const char *why);

#endif
