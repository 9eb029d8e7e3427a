/* What a thread does for its sinks besides writing: flushing them, and their watches and timers. */
#ifndef TW_RUN_SINK_THREAD_H
#define TW_RUN_SINK_THREAD_H

#include "runtime/control/state.h"

/*
 * Call this after each attempt to take messages, with whether any came. When none did, it flushes
 * the sinks. When they keep coming, it still flushes and polls now and then.
 */
void sink_thread_keep_up(struct sink_thread *thread, bool busy, int64_t now);

/*
 * Waits for the channel, for `fd` (or -1), or for what a sink waits for. Arm the channel first,
 * with thread->unflushed for `waits_briefly`.
 */
void sink_thread_wait(struct sink_thread *thread, int fd);

/* After the last message: finishes each sink, once it no longer lingers. */
void sink_thread_finish_sinks(struct sink_thread *thread);

#endif
