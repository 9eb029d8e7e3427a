/*
 * For `on-full: drop`: a bounded queue between the consumer and one sink, which another thread
 * serves. What does not fit is counted, and the sink is told of it as loss.
 */
#ifndef TW_RUN_SINK_QUEUE_H
#define TW_RUN_SINK_QUEUE_H

#include "runtime/control/state.h"

/* Gives the sink a queue, and a sink_thread to go with it. Returns 0 or a negative errno. */
int sink_queue_create(struct sink *sink);
void sink_queue_destroy(struct sink *sink);

/* Serves the sink until it is finished. This is a thread's function, and its argument is the sink.
 */
void *sink_queue_serve(void *argument);

/* The rest is for the consumer. */

/* Gives a message to a sink: through its queue if it has one, and else at once. */
void sink_queue_deliver(struct sink *sink, const struct tw_message *message);

/* Hands over what has been delivered so far. */
void sink_queue_flush(struct sink *sink);

/* Ends a working sink with that failure: after its queue if it has one, and else at once. */
void sink_queue_fail(struct sink *sink, int code, const struct error *why);

/* Says that no more will come. */
void sink_queue_close(struct sink *sink);

/*
 * Waits for the sink to finish, for as long as it makes progress, and reports what it lost. Returns
 * false if it is stuck in its own code, so that its thread cannot be ended.
 */
bool sink_queue_await(struct sink *sink);

#endif
