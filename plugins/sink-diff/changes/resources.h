/* The umask and the resource limits of each exec, as words such as "ulimit -f (fsize) = 1024". */
#ifndef DIFF_RESOURCES_H
#define DIFF_RESOURCES_H

#include <tracewire/sdk/exec/exec_tree.h>

enum { LIMIT_COUNT = 10 };

/* Texts in the tree's store; 0 for what the trace does not say. */
struct limit_words {
    uint32_t words[LIMIT_COUNT];
};

/* All zeros is empty. */
struct limits {
    TW_ARRAY(struct limit_words) sets;
    struct tw_idmap by_source; /* places in `sets`, from 1 */
    struct tw_idmap by_node;   /* only of execs that differ from their source */
};

void limits_finish(struct limits *limits);

/* Takes what it needs from a message that the tree has just had. Returns 0 or -ENOMEM. */
int limits_add(struct limits *limits, struct tw_exec_tree *tree, const struct tw_message *message);

struct limit_words limits_of(const struct limits *limits, const struct tw_exec_tree *tree,
                             uint32_t node);

#endif
