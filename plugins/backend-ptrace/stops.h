/*
 * Telling one kind of stop from another.
 *
 * A stopped thread can be killed at any moment. A ptrace request then fails, or finds it at its
 * exit stop. Either way wait reports its end, so no request here needs its failure handled.
 */
#ifndef PTRACE_STOPS_H
#define PTRACE_STOPS_H

#include "model/state.h"
#include "sys/waiter.h"

/* Acts on what wait reported. */
void stops_dispatch(struct tracer *tracer, const struct stop *stop);

#endif
