#include "answers/pipes/pipes.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

/* A key for the pipe that an exec has on that descriptor; 0 if none. Node.js uses sockets. */
static uint64_t pipe_at(const struct tw_exec_tree *tree, uint32_t index, int32_t number)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    struct tw_exec_fds fds = tw_exec_store_fds(&tree->store, node->fds);

    for (uint32_t i = 0; node->result == 0 && i < fds.count; i++) {
        struct tw_exec_fd fd = tw_exec_fds_get(fds, i);
        const char *path = tw_exec_tree_text(tree, fd.path);

        if (fd.fd == number &&
            (tw_word_starts_with(path, "pipe:") || tw_word_starts_with(path, "socket:")))
            return tw_idmap_key(tw_exec_tree_process(tree, index)->source, fd.path);
    }
    return 0;
}

struct pipe_ends *pipes_find(const struct tw_exec_tree *tree)
{
    struct pipe_ends *ends = calloc(tree->nodes.count, sizeof(*ends));
    struct tw_idmap readers = {0}, writers = {0};
    bool failed = !ends;

    for (uint32_t node = tree->nodes.count - 1; !failed && node > 0; node--) {
        uint64_t input = pipe_at(tree, node, 0), output = pipe_at(tree, node, 1);

        ends[node].next_writer = tw_idmap_get(&writers, output);
        failed = (input && tw_idmap_put(&readers, input, node) < 0) ||
                 (output && tw_idmap_put(&writers, output, node) < 0);
    }
    for (uint32_t node = 1; !failed && node < tree->nodes.count; node++) {
        uint64_t input = pipe_at(tree, node, 0), output = pipe_at(tree, node, 1);
        uint32_t parent = tw_exec_tree_node(tree, node)->parent;
        const char *above = tw_exec_tree_text(tree, tw_exec_tree_node(tree, parent)->program);

        ends[node].input = tw_idmap_get(&writers, input);
        ends[node].output = tw_idmap_get(&writers, output);
        ends[node].reads_parent =
            input && !ends[node].input && tw_tool_is(above, TW_TOOL_INTERPRETER);
        /* Ninja takes the output of every job, but only to print it. */
        ends[node].is_captured = ends[node].output == node && parent &&
                                 !tw_idmap_get(&readers, output) &&
                                 !tw_tool_is(above, TW_TOOL_NINJA);
    }
    tw_idmap_finish(&readers);
    tw_idmap_finish(&writers);
    if (!failed)
        return ends;
    free(ends);
    return NULL;
}
