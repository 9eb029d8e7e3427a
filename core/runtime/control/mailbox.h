/* A source's mailbox: the requests that sinks have posted to it, in order. */
#ifndef TW_RUN_MAILBOX_H
#define TW_RUN_MAILBOX_H

#include "runtime/control/state.h"

/* Takes over a request, unless it fails. Returns its id, or -ENOMEM. It needs the run's lock. */
int64_t mailbox_post(struct source *source, struct tw_message *request);

/* The oldest request; NULL if there is none. */
struct tw_message *mailbox_take(struct source *source);

void mailbox_finish(struct source *source);

#endif
