/* Which execs a pipe joined, from the standard output of some to the standard input of others. */
#ifndef ANSWERS_PIPES_H
#define ANSWERS_PIPES_H

#include <tracewire/sdk/exec/exec_tree.h>

/* A pipe goes by the first exec that had it as its standard output. */
struct pipe_ends {
    uint32_t input, output; /* 0 if that is no pipe, or if no exec wrote to it */
    uint32_t next_writer;   /* of `output` */
    bool reads_parent;      /* its input is a pipe that only the script above it can have filled */
    bool is_captured;       /* it is a pipe that no exec read, so its parent did, as for $(...) */
};

/* For a tree with TW_EXEC_KEEP_FDS. Gives an array by node, to be freed; NULL without memory. */
struct pipe_ends *pipes_find(const struct tw_exec_tree *tree);

#endif
