/* The programs of one source: a slice for each exec that succeeded, an instant for any other. */
#ifndef PERFETTO_PROGRAMS_H
#define PERFETTO_PROGRAMS_H

#include "programs/lanes.h"
#include "programs/running.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

/* All zeros but `writer` and `source` is empty. Only live processes take memory. */
struct programs {
    struct writer *writer;
    uint32_t source;
    struct tw_idmap by_pid;  /* owns the processes */
    struct tw_idmap by_exec; /* those with an open slice, by its event's id */
    struct lane root;
    struct running running;
};

void programs_finish(struct programs *programs);

/* A new-child event, an exec event, and an update that says that a process left the trace. */
void programs_fork(struct programs *programs, const struct tw_message *fork, int64_t time);
void programs_exec(struct programs *programs, const struct tw_message *exec, int64_t time);
void programs_end(struct programs *programs, const struct tw_message *update, int64_t time);

/* Closes every open slice, saying why. */
void programs_end_slices(struct programs *programs, int64_t time, const char *why);

#endif
