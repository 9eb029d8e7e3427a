/* The start, heartbeat and stop records. They count as those of the first backend. */
#ifndef TW_RUN_LIFE_SIGNS_H
#define TW_RUN_LIFE_SIGNS_H

#include "runtime/control/state.h"

/* Once the backends record: decides whether this run has any. */
void life_signs_plan(struct run *run);

/* After a reload: whether a heartbeat that it added needs a start record first. */
bool life_signs_begin_late(struct run *run);

/* When the next heartbeat is due; 0 for never. */
int64_t life_signs_next_beat(const struct run *run);

/* Each of these puts a record in the run's builder. */
void life_signs_build_start(struct run *run);
void life_signs_build_heartbeat(struct run *run, int64_t now);
void life_signs_build_stop(struct run *run);

#endif
