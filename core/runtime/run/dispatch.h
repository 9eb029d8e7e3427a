/* Takes a message from the channel, gives it its stream, its id and its links, and delivers it. */
#ifndef TW_RUN_DISPATCH_H
#define TW_RUN_DISPATCH_H

#include "runtime/control/state.h"

/* Takes over a message and hands it to the sinks. NULL stands for one that could not be built. */
void dispatch_message(struct source *source, struct tw_message *message);

/* A count of 0 is an unknown one. */
void dispatch_loss(struct source *source, uint64_t count, const char *reason);

/* Answers all that is left in a source's mailbox with an error. */
void dispatch_refusals(struct source *source);

void dispatch_source_end(struct source *source);

#endif
