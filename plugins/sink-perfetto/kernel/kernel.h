/* Drawing kernel trace events. */
#ifndef PERFETTO_KERNEL_H
#define PERFETTO_KERNEL_H

#include "kernel/tasks.h"

/*
 * Draws an event at `time`, and returns the time that it reached. Unless the event is `timed`,
 * that is only the source's latest time, and a function's return is placed by its duration.
 */
int64_t kernel_draw(struct tasks *tasks, const struct tw_message *event, int64_t time, bool timed);

#endif
