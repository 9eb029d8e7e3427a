/* The consumer's loop: it empties the channel, and polls for the sinks. */
#ifndef TW_RUN_CONSUMER_H
#define TW_RUN_CONSUMER_H

#include "runtime/control/state.h"

/* Serves the sinks until the trace has ended and none lingers. */
void consumer_run(struct run *run);

#endif
