/* The start, heartbeat and stop records, which count as those of the first backend's stream. */
#ifndef TW_RUN_LIFE_SIGNS_H
#define TW_RUN_LIFE_SIGNS_H

#include "runtime/control/state.h"

/* Once the backends record: decides whether this run has any. A reload may turn them on later. */
void life_signs_plan(struct run *run);
void life_signs_plan_again(struct run *run);

/* Call these after any stream's first message, and before its last. */
void life_signs_start(struct run *run, struct stream *stream);
void life_signs_stop(struct run *run, struct stream *stream);

/*
 * Call it before each batch. It sends a heartbeat that is due, and has the consumer woken for the
 * next. Returns whether the sinks got anything.
 */
bool life_signs_review(struct run *run);

#endif
