/* A source's mailbox: the requests that sinks have posted to it, in order. */
#ifndef TW_RUN_MAILBOX_H
#define TW_RUN_MAILBOX_H

#include "run/state.h"

/* Takes over the request, and wakes the source if it answers requests. Returns 0 or -ENOMEM. */
int mailbox_post(struct source *source, struct tw_message *request);

/* The oldest request; NULL if there is none. */
struct tw_message *mailbox_take(struct source *source);

void mailbox_finish(struct source *source);

#endif
