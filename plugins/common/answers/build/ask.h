/* Asks make or ninja for the graph that it had in a traced run. */
#ifndef ANSWERS_ASK_H
#define ANSWERS_ASK_H

#include "answers/build/build_text.h"
#include "answers/build/graph.h"

#include <tracewire/sdk/exec/exec_tree.h>

/* Set the first five members, and leave the rest zero. */
struct question {
    const struct tw_exec_tree *tree;
    const struct tw_exec_node *node; /* of the tool */
    const struct build_text *text;
    struct graph *graph; /* all zeros */
    bool is_live; /* the user has just run this very command, so its words may be run again */

    bool may_fork;            /* the tool could run the commands that a makefile has in $(shell) */
    bool lacks_input;         /* it was not given all that it had in the run */
    struct tw_buffer problem; /* why there is no graph */

    TW_ARRAY(const char *) argv, env;
    struct tw_intern words; /* those of them that are made up */
};

/* Returns 0, -ENOMEM, or -EINVAL with a `problem`. Finish that buffer either way. */
int ask_for_graph(struct question *question);

/* Adds the edges of a depfile. If make has taken them for its own, `demotes` is its target. */
void ask_depfile(struct graph *graph, const char *path, uint32_t demotes);

#endif
