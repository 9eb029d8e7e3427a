/* The records that end a stream and the trace. */
#ifndef TW_RUN_ENDING_H
#define TW_RUN_ENDING_H

#include "runtime/control/state.h"

/* Takes over a recording's end. Only the core ends a trace, but that tells how its command ended.
 */
void ending_take_recorded(struct run *run, const struct tw_message *end);

/* Does nothing if it has ended. */
void ending_end_stream(struct run *run, struct stream *stream);

void ending_end_trace(struct run *run);

/* For a reload: ends the trace for one sink, whose output another may continue. */
void ending_end_early(struct sink *sink, bool continues);

#endif
