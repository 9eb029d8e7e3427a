/*
 * The counter of running programs. An exec is timed at its start and reported at its end, so
 * changes arrive a little out of order; they wait in a window and are added up by time.
 */
#ifndef PERFETTO_RUNNING_H
#define PERFETTO_RUNNING_H

#include "trace/writer.h"

#define RUNNING_WINDOW 1024

struct running_change {
    int64_t time;
    int step;
};

/* All zeros but `track` is a counter at 0. */
struct running {
    uint64_t track;
    int64_t count;
    int64_t written_time;
    size_t first;
    size_t waiting;
    struct running_change ring[RUNNING_WINDOW]; /* sorted from `first` on */
};

/* Adds 1 or -1 at that time. */
void running_change(struct running *running, struct writer *writer, int64_t time, int step);

/* Writes the changes that still wait. */
void running_drain(struct running *running, struct writer *writer);

#endif
