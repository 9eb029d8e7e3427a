/* What each signal means: for the command, for job control, and for the trace. */
#ifndef TW_RUN_SIGNALS_H
#define TW_RUN_SIGNALS_H

#include "runtime/control/state.h"

/* Before the command is forked: blocks the signals, and notes what they were. */
void signals_block(struct run *run, struct inheritance *inheritance);

/* After it is forked, so that it inherits none of this. */
void signals_take_over(struct run *run);

/* Takes the next signal from the supervisor's descriptor, and acts on it. */
void signals_handle(struct run *run);

/* A signal to the whole process group can end the command before the supervisor has seen it. */
bool signals_termination_is_pending(const struct run *run);

/* Notes whether the command is stopped. */
void signals_note_stop(struct run *run, int wait_status);

/* Once the command has stopped for job control, stops this process too, for the shell to see. */
void signals_mirror_stop(struct run *run, int64_t now);

#endif
