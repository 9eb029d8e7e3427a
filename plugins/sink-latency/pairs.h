/* These turn events into samples. `task` is the one that caused the event, and may be NULL. */
#ifndef LATENCY_PAIRS_H
#define LATENCY_PAIRS_H

#include "latency.h"

/* Call it first: it puts the names of some system calls in the pool. */
int pair_syscalls_init(struct latency *latency);
int pair_syscalls(struct latency *latency, const struct tw_trace_event *event, bool enters,
                  struct delay_task *caller);

int pair_requests(struct latency *latency, const struct tw_trace_event *event, bool issues,
                  const struct delay_task *task);

/* Forgets the requests that a disk is serving. */
void drop_requests(struct latency *latency);

/* A record of function_graph, a sample of a tracer such as timerlat, and a source's last message.
 */
int time_function(struct latency *latency, const struct tw_trace_event *event,
                  const struct delay_task *task);
int time_sample(struct latency *latency, const struct tw_trace_event *event,
                const struct delay_task *task);
int time_worst_case(struct latency *latency, const struct tw_message *source_end);

#endif
