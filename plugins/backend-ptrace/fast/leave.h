/*
 * Taking a stopped thread out of the stub, to just before the C library's call or just after it. So
 * no signal handler, unwinder or debugger ever finds a thread there, and the stub is never
 * re-entered.
 */
#ifndef PTRACE_LEAVE_H
#define PTRACE_LEAVE_H

#include "model/state.h"

/*
 * Call it first at every stop, once the logs have been reported. It reports a call that the stub
 * had made but not logged. Returns whether the stub itself caused the stop, which then means
 * nothing.
 */
bool leave_stub(struct tracer *tracer, struct thread *thread, int event, int signal_number);

#endif
