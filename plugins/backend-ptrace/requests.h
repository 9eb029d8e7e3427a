/* Requests from sinks. Each gets exactly one answer. */
#ifndef PTRACE_REQUESTS_H
#define PTRACE_REQUESTS_H

#include "model/state.h"

void requests_serve(struct tracer *tracer, const struct tw_message *request);

#endif
