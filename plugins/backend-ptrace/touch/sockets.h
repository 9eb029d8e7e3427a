/* The calls that give network events. The tracee's memory must be open for reading. */
#ifndef PTRACE_SOCKETS_H
#define PTRACE_SOCKETS_H

#include "model/state.h"

/* Whether the call, which is at its start, names an address. */
bool sockets_has_address(struct tracer *tracer, const struct call *call);

/* Reports such a call, at the stop where it returns. */
void sockets_report(struct tracer *tracer, struct thread *thread, struct pending_touch *pending,
                    int result);

#endif
