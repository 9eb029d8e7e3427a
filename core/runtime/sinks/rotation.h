/*
 * Cuts what a sink writes into pieces. Each piece has a new instance of the plugin, and that sees a
 * whole trace: the sources' first messages, some events, and an end. So any sink can be rotated,
 * and none needs to know.
 */
#ifndef TW_RUN_ROTATION_H
#define TW_RUN_ROTATION_H

#include "runtime/control/state.h"

/* NULL without memory. Destroy takes NULL. */
struct rotation *rotation_create(void);
void rotation_destroy(struct rotation *rotation);

/* Gives the sink a message, in a new piece if the last is full. */
void rotation_write(struct sink *sink, const struct tw_message *message);

/*
 * Does what is due without a message: it ends a piece whose period is over, or any piece if `now`,
 * and removes old ones. Returns when to call it again, or TW_NEVER.
 */
int64_t rotation_review(struct sink *sink, bool now);

/* After a sink's end: makes what the next sink with this rotation writes the next piece. */
void rotation_continue(struct rotation *rotation);

#endif
