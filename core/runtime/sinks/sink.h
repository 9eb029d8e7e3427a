/* A sink's life, and what the core offers it. */
#ifndef TW_RUN_SINK_H
#define TW_RUN_SINK_H

#include "runtime/control/state.h"

int sink_open_output(struct sink *sink);

/* Calls the plugin's start. */
int sink_start(struct sink *sink);

/* Finishes the instance and the piece of its output, and starts new ones. */
void sink_restart(struct sink *sink);

/* Takes a callback's result: after a failure, or one of its output, the sink is finished. */
void sink_check(struct sink *sink, int result);

/* Finishes it, if it is working, and closes its output. `failure` is 0 or why it must end. */
void sink_finish(struct sink *sink, int failure);

/* Removes the pieces of its rotated output that are too old. */
void sink_remove_expired(struct sink *sink);

/* Returns 0, or the error of its output. */
int sink_flush_output(struct sink *sink);

const char *sink_explain_output(struct sink *sink, int code);

/* Gives the sink one message, if it is working. */
void sink_write(struct sink *sink, const struct tw_message *message);

#endif
