/* A source's mailbox: the requests that sinks have posted to it, in order. */
#ifndef TW_RUN_MAILBOX_H
#define TW_RUN_MAILBOX_H

#include "runtime/control/state.h"

/* The oldest request; NULL if there is none. */
struct tw_message *mailbox_take(struct source *source);

void mailbox_finish(struct source *source);

#endif
