/*
 * System calls and interrupts as slices. An entry is held until its exit arrives, since a trace may
 * have only one of the two. What pairs with nothing is an instant, like any other event.
 */
#ifndef PERFETTO_PAIRS_H
#define PERFETTO_PAIRS_H

#include "kernel/tasks.h"

/* Takes the entry or exit of a system call or an interrupt, and returns whether it was one. */
bool pairs_take(struct tasks *tasks, const struct tw_message *event, const char *name,
                int64_t time);

/* Draws the entries that are still held as instants. */
void pairs_end(struct tasks *tasks);

#endif
