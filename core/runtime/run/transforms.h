/* Passing messages through the transforms. `owner` is a sink's host, or NULL for the shared list.
 */
#ifndef TW_TRANSFORMS_H
#define TW_TRANSFORMS_H

#include "runtime/control/state.h"

/* Returns 0, or a negative errno with the pipeline's error set. */
int transforms_start(struct run *run);
void transforms_finish(struct run *run);

/*
 * Borrows a message, and returns a new reference to what comes out. That is NULL if it was dropped,
 * or if a transform has failed, which also ends the sinks behind that transform.
 */
const struct tw_message *transforms_apply(struct run *run, const struct tw_host *owner,
                                          const struct tw_message *message);

#endif
