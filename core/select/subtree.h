/* What descends from chosen execs: later execs, their processes, and what those did. */
#ifndef TW_SUBTREE_H
#define TW_SUBTREE_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

/* All zeros is an empty one. */
struct subtree {
    struct tw_idmap execs;     /* id / 64 to a bit for each id, so that it stays small */
    struct tw_idmap processes; /* source and pid, while they run one of those execs */
};

void subtree_finish(struct subtree *subtree);

/*
 * Takes every message, in order, and returns 1 if it belongs to the subtree, 0 if not, or -ENOMEM.
 * `is_root` makes an exec a member whatever its parent is.
 */
int subtree_follow(struct subtree *subtree, const struct tw_message *message, int is_root);

#endif
