/*
 * The order of file calls that overlap. The kernel reports their returns in any order, so a call
 * that saw a change may be the first of the two to reach the tracer.
 */
#ifndef PTRACE_ORDER_H
#define PTRACE_ORDER_H

#include "model/state.h"

/* How long a change waits for a look-up that may have come before it. */
#define LOOK_UP_PATIENCE (5 * TW_MILLISECOND)

/* Reports a thread's file call, which has returned, after the changes that it may have seen. */
void order_report(struct tracer *tracer, struct pending_touch *pending, int result);

/* Reports the changes under way that a call of another task may have seen. */
void order_report_seen(struct tracer *tracer, const struct pending_touch *observer, int result);
void order_report_seen_by_exec(struct tracer *tracer, const char *filename, int result);

/* Reports the look-ups under way that the change, which has been made, may have come after. */
void order_report_overtaken(struct tracer *tracer, const struct pending_touch *change);
bool order_may_be_overtaken(const struct pending_touch *look_up,
                            const struct pending_touch *change);

#endif
