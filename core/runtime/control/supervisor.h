/* The thread that waits for signals, reaps the command, and tells sources when to stop. */
#ifndef TW_RUN_SUPERVISOR_H
#define TW_RUN_SUPERVISOR_H

#include "runtime/control/state.h"

int supervisor_start(struct run *run);
void supervisor_stop(struct run *run);

/* The command ended, stopped or continued. */
void supervisor_note_command(struct run *run, int wait_status);

/* Ends the trace for a sink, as tw_sink_end_trace says. */
void supervisor_end_trace(struct run *run, int signal_number);

#endif
