/* These pair events that have a time. The first takes those named sched_*, the others any. */
#ifndef LATENCY_PAIRS_H
#define LATENCY_PAIRS_H

#include "latency.h"

int pair_wakeups(struct latency *latency, const struct tw_trace_event *event);
int pair_syscalls(struct latency *latency, const struct tw_trace_event *event);
int pair_interrupts(struct latency *latency, const struct tw_trace_event *event);

#endif
