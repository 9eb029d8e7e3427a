/* All the sinks of a run, with its redactor and transforms: what a reload replaces. */
#ifndef TW_RUN_SINK_SET_H
#define TW_RUN_SINK_SET_H

#include "runtime/control/state.h"

/* Makes those of the run's pipeline. Returns 0 or a negative errno. */
int sink_set_create(struct run *run);

/* These steps follow in this order. Each returns 0, or a negative errno with the pipeline's error
 * set. */
int sink_set_open(struct run *run);
int sink_set_start(struct run *run);
int sink_set_claim(struct run *run);

/* Starts the threads of those that have a queue. */
void sink_set_launch(struct run *run);

/* Undoes a start that failed. Outputs that were not claimed stay as they were. */
void sink_set_abandon(struct run *run);

/* After their last message: finishes them. Returns false if a sink's thread is stuck for good. */
bool sink_set_finish(struct run *run);

void sink_set_destroy(struct sink *sinks, size_t count);

#endif
