/* Asks make or ninja for the graph that it had in a traced run. */
#ifndef DEPS_ASK_H
#define DEPS_ASK_H

#include "rules/graph.h"

#include <tracewire/sdk/exec/exec_tree.h>

enum tool { TOOL_OTHER, TOOL_MAKE, TOOL_NINJA };

enum tool ask_identify(const struct tw_exec_tree *tree, uint32_t node);

/*
 * Fills a graph that is all zeros. Only a live trace is trusted to name the program. Returns 0,
 * -ENOMEM, or -EINVAL with the reason added to `problem`.
 */
int ask_for_graph(struct graph *graph, const struct tw_exec_tree *tree, uint32_t index,
                  bool is_live, struct tw_buffer *problem);

/* Adds the edges of a depfile. With `demotes`, make has already added them as its own. */
void ask_depfile(struct graph *graph, const char *path, bool demotes);

#endif
