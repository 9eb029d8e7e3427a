/* The files, connections and error output of one program, until its slice ends. */
#ifndef PERFETTO_TOUCHES_H
#define PERFETTO_TOUCHES_H

#include "trace/writer.h"

#include <tracewire/message.h>

struct touches;

/* Takes NULL. */
void touches_destroy(struct touches *touches);

/* Adds a file, network or stderr event. `*touches` is created if it is NULL. */
void touches_add(struct touches **touches, struct writer *writer, const struct tw_message *event);

/* Adds them to the arguments of the writer's open event. Takes NULL. */
void touches_annotate(const struct touches *touches, struct writer *writer);

#endif
