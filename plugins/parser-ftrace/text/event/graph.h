/* What function_graph's lines leave unsaid: each CPU's task, and the function that a "}" ends. */
#ifndef FTRACE_TEXT_EVENT_GRAPH_H
#define FTRACE_TEXT_EVENT_GRAPH_H

#include "emit/emitter.h"
#include "format/format_set.h"
#include "text/line/graph_line.h"

#include <tracewire/sdk/base/idmap.h>

/* Starts zeroed. */
struct graph {
    struct tw_idmap cpus;
};

void graph_finish(struct graph *graph);

/* Takes note of a line's task, or gives it its CPU's. The comm lasts until that CPU's next line. */
int graph_track_task(struct graph *graph, struct graph_line *line);

/* Sends the one or two records of an entry, a leaf or an exit. */
int graph_send_call(struct graph *graph, const struct graph_line *line, struct emitter *emitter,
                    const struct format_set *formats);

#endif
