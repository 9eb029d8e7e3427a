/* The programs of one source: a slice for each exec that succeeded, an instant for any other. */
#ifndef PERFETTO_PROGRAMS_H
#define PERFETTO_PROGRAMS_H

#include "programs/running.h"
#include "programs/tracks.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

#include <sys/queue.h>

/* Only live processes take memory. */
struct programs {
    struct writer *writer;
    uint32_t source;
    struct tw_idmap by_pid;        /* owns the processes */
    struct tw_idmap by_exec;       /* those with an open slice, by its event's id */
    TAILQ_HEAD(, process) waiting; /* those with execs that are not drawn yet, oldest first */
    size_t waiting_count;
    struct track root;
    uint64_t lone_track; /* 0 until it is first used */
    struct running running;
};

void programs_init(struct programs *programs, struct writer *writer, uint32_t source);
void programs_finish(struct programs *programs);

/* A new-child event, an exec event, and an update that says that a process left the trace. */
void programs_fork(struct programs *programs, const struct tw_message *fork, int64_t time);
void programs_exec(struct programs *programs, const struct tw_message *exec, int64_t time);
void programs_end(struct programs *programs, const struct tw_message *update, int64_t time);

/* A file, network or stderr event, which becomes an argument of its program's slice. */
void programs_touch(struct programs *programs, const struct tw_message *event, int64_t time);

/* Closes every open slice, saying why. */
void programs_end_slices(struct programs *programs, int64_t time, const char *why);

#endif
