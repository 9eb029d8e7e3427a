/*
 * Function graphs with braces and durations. Each task's lines are collected until its outermost
 * call returns, so that calls on different CPUs are not interleaved.
 */
#ifndef SINK_LOG_GRAPH_H
#define SINK_LOG_GRAPH_H

#include "trace_line.h"

#include <tracewire/sdk/base/idmap.h>

/* Set the first three, and leave the rest zero. */
struct graph {
    struct line *out;
    int64_t min_duration_ns; /* shorter calls are left out */
    bool show_time;

    struct tw_idmap tasks; /* those with an open call */
    uint64_t last_task;    /* whose lines were printed last */
    bool last_had_call;
    bool has_printed;
    bool has_calls;
    bool needs_nanoseconds;
};

void graph_finish(struct graph *graph);

/* Whether the event is the entry or the return of a function. */
bool graph_is_call(const struct trace_view *view);

/* Takes any trace event. One that is no call is shown as a comment. Returns 0 or -ENOMEM. */
int graph_add(struct graph *graph, const struct trace_view *view);

/* Prints the lines that are settled, also of calls that have not returned yet. */
void graph_flush(struct graph *graph);

/* Closes every open call, as after a loss or at the end, and prints all that is held. */
void graph_end_calls(struct graph *graph);

#endif
