/*
 * Follows differences through the second run, in the order in which things happened: from a file to
 * its readers, from a program to what it writes, down a pipe, and into the commands that it starts.
 * A version that differs before any has come to its writer is a first cause.
 */
#ifndef DIFF_FLOW_H
#define DIFF_FLOW_H

#include "answers/pipes/pipes.h"
#include "changes/changes.h"
#include "contents/spread.h"

/* The vertices of the graph are the execs, and then these. */
struct flow {
    struct spread spread;
    uint32_t first_pipe;
    uint32_t first_version; /* of the second run */
    uint32_t first_file;
    struct pipe_ends *pipes;
    TW_ARRAY(uint32_t) causes; /* versions, in the order in which they were written */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int flow_follow(struct flow *flow, struct runs *runs, const struct changes *changes);
void flow_finish(struct flow *flow);

#endif
