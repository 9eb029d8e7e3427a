/* The trace that the records belong to, from W3C Trace Context. */
#ifndef OTLP_TRACE_CONTEXT_H
#define OTLP_TRACE_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

struct trace_context {
    uint8_t trace_id[16];
    uint8_t parent_id[8];
    bool has_parent;
    char state[513];
    uint64_t seed; /* random; the span ids of this run follow from it */
};

/* Makes up a new trace. Returns 0 or a negative errno. */
int trace_context_init(struct trace_context *context);

/* Joins the trace that a TRACEPARENT and a TRACESTATE (or NULL) name. Returns 0 or -EINVAL. */
int trace_context_join(struct trace_context *context, const char *parent, const char *state);

/* The time since 1970. */
int64_t wall_time_ns(void);

#endif
