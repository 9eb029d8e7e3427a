/*
 * Which program fed which, as arrows between their slices, and the critical path as a track. Both
 * are known only at the end, so the writer holds the whole trace back until then.
 */
#ifndef PERFETTO_DEPENDENCIES_H
#define PERFETTO_DEPENDENCIES_H

#include "trace/writer.h"

#include <tracewire/message.h>

struct dependencies;

/* Has the writer hold its packets from now on. NULL without memory. Destroy takes NULL. */
struct dependencies *dependencies_create(struct writer *writer);
void dependencies_destroy(struct dependencies *dependencies);

/* Takes every message. */
void dependencies_add(struct dependencies *dependencies, const struct tw_message *message);

/* Call it once every slice has ended. It draws, and releases what the writer holds. */
void dependencies_draw(struct dependencies *dependencies);

#endif
