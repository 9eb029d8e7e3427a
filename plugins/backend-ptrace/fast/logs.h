/* Turning the entries of the open logs into events. */
#ifndef PTRACE_LOGS_H
#define PTRACE_LOGS_H

#include "model/state.h"

/* The longest that an entry waits while no process stops. */
#define LOG_REPORT_INTERVAL (100 * TW_MILLISECOND)

/* Reports every new entry. Call it before acting on any stop, which keeps the events in order. */
void logs_report(struct tracer *tracer);
void logs_tick(struct tracer *tracer);

/* If the call is a change that has been made, reports the opens that it may have come after. */
void logs_report_overtaken(struct tracer *tracer, const struct pending_touch *change);

/* Marks the trace if the process has taken an open with it. */
void logs_process_gone(struct tracer *tracer, const struct process *process);

#endif
