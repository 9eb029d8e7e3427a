/* These pair events that have a time. */
#ifndef LATENCY_PAIRS_H
#define LATENCY_PAIRS_H

#include "latency.h"

/* What an event is to this sink, by its name. Only one of the role OTHER may be an interrupt's. */
enum role { NONE, SWITCH, WAKING, WAKEUP, WAKEUP_NEW, CALL_ENTRY, CALL_EXIT, FUNCTION, OTHER };

int pair_wakeups(struct latency *latency, const struct tw_trace_event *event, enum role role);
int pair_syscalls(struct latency *latency, const struct tw_trace_event *event, enum role role);
int pair_interrupts(struct latency *latency, const struct tw_trace_event *event);

#endif
