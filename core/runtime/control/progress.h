/* The line on the terminal that shows how far a long replay has come. */
#ifndef TW_RUN_PROGRESS_H
#define TW_RUN_PROGRESS_H

#include "runtime/control/state.h"

/* Decides whether this run may show progress, and from when. */
void progress_start(struct run *run);

/* Called between batches: draws the line when that is due, and ends it once a sink has output. */
void progress_update(struct run *run, int64_t now);

/* Erases the line, if it is there, so that other text can be written. */
void progress_erase(struct run *run);

#endif
