/*
 * Reads the pieces of a rotated output through one parser, one after another. It opens only those
 * that may hold something in the range of time, and a few more to find out which those are.
 */
#ifndef TW_RUN_TRAIL_H
#define TW_RUN_TRAIL_H

#include "runtime/control/state.h"

/* The kind of the request that it puts in the channel between two runs' pieces, and after the last.
 */
#define TRAIL_SEAM "trail-seam"
/* Its fields: the run before was left at the end of the range, or is still being written. */
#define TRAIL_LEFT "left"
#define TRAIL_OPEN "open"
/* The run that follows began before the range; none follows. */
#define TRAIL_FOLLOWS_RANGE "follows-range"
#define TRAIL_ENDS          "ends"

/* Calls the plugin's run: once for each piece if its input has pieces, and else once. */
int trail_run_plugin(struct source *source);

#endif
