/* The calls that give network events. The tracee's memory must be open for reading. */
#ifndef PTRACE_SOCKETS_H
#define PTRACE_SOCKETS_H

#include "model/state.h"

/* Whether the call, which is at its start, may name an address or fetch a connect's outcome. */
bool sockets_matter(struct tracer *tracer, const struct pending_touch *pending);

/* Reports such a call, at the stop where it returns. */
void sockets_report(struct tracer *tracer, struct pending_touch *pending, int result);

/* Reports those of the process's connects that have turned out to succeed. */
void sockets_report_connected(struct tracer *tracer, struct process *process);

#endif
