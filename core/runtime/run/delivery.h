/* A numbered message's way to the sinks: redaction, transforms and filters. `kind` is its filter
 * bit. */
#ifndef TW_RUN_DELIVERY_H
#define TW_RUN_DELIVERY_H

#include "runtime/control/state.h"

/* Takes over a message, and returns it as all sinks are to see it, or NULL if none is. */
const struct tw_message *delivery_prepare(struct run *run, const struct tw_message *message,
                                          unsigned kind);

/* Offers a message that has been prepared to each sink. */
void delivery_fan_out(struct run *run, const struct tw_message *message, unsigned kind);

/* Delivers the source message that the stream keeps. */
void delivery_begin_stream(struct run *run, struct stream *stream);

/* Finishes the message in the run's builder, and delivers it as that stream's. */
void delivery_send_built(struct run *run, struct stream *stream);

/* The same for the end of a stream or, with none, of the trace; for one sink or, with none, for
 * all. */
void delivery_send_end(struct run *run, struct sink *only, struct stream *stream);

void delivery_note_no_memory(struct run *run);

#endif
