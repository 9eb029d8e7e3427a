/* Gives messages their source's number, and joins the pieces of a rotated trace into one stream. */
#ifndef TW_RUN_STREAMS_H
#define TW_RUN_STREAMS_H

#include "runtime/control/state.h"

/* The stream that a message of that source belongs to; NULL if it is the first of a new one. */
struct stream *streams_find(const struct source *source, const struct tw_message *message);

/* NULL without memory. */
struct stream *streams_add(struct source *source, const struct tw_message *first);

/*
 * Whether the message is only a seam between two pieces, which the sinks must not see. Its stream
 * then goes on in the next piece.
 */
bool streams_absorb_seam(struct source *source, const struct tw_message *message);

/* The source goes on to the pieces of a later run. Its streams so far must have ended. */
void streams_leave_run(struct source *source);

/* Marks the message as that stream's. */
void streams_stamp(struct stream *stream, struct tw_message *message);

#endif
