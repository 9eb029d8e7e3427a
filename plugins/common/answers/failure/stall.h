/* Where a run stood when its time limit was reached. */
#ifndef ANSWERS_STALL_H
#define ANSWERS_STALL_H

#include "answers/failure/failure.h"

/*
 * Adds the processes that did not merely wait for their children: the one that says most to `list`,
 * and the rest to `others`. Returns 0 or -ENOMEM.
 */
int stalls_find(struct tw_failures *failures, const struct tw_exec_tree *tree,
                const struct tw_evidence *evidence);

#endif
