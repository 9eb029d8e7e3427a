/* Follows each failure down from the root to the exec where it began. */
#ifndef ANSWERS_FAILURE_H
#define ANSWERS_FAILURE_H

#include "answers/failure/evidence.h"

/* Any of these but the first three may be 0. */
struct tw_failure {
    uint32_t culprit; /* the exec where it began, which may be one that could not be run */
    uint32_t process; /* whose status began it: the culprit's, or a subshell of it */
    uint32_t speaker; /* the exec whose words tell of it: the culprit, or one above */
    uint32_t doubt;   /* an exec on the way that may have failed by itself */
    uint32_t earlier; /* an exec that failed before the culprit, and may be why it did */
    uint32_t passed;  /* where the culprit's last failed child failed; it went on after that */
    uint32_t stopped; /* a process above that was stopped from outside while the culprit ran */
    const struct tw_wait *wait; /* if it was still there at the time limit */
    bool has_message;
    bool is_notable; /* of a tolerated one: a crash, or an error that the user saw */
};

struct tw_failures {
    TW_ARRAY(struct tw_failure) list;   /* one for each root that failed */
    TW_ARRAY(struct tw_failure) others; /* in other jobs, and as likely to be the cause */
    /* The rest: the notable first, then those with a message, and of each the latest first. */
    TW_ARRAY(struct tw_failure) tolerated;
    uint32_t roots;
    uint32_t unknown_roots; /* they had not ended, or the trace does not say how */
    uint32_t harmless;      /* the programs that failed in those of `tolerated` */
};

/*
 * Fills failures that are all zeros, from a closed tree that keeps the environment and the working
 * directory. Returns 0 or -ENOMEM; call finish either way.
 */
int tw_failures_find(struct tw_failures *failures, const struct tw_exec_tree *tree,
                     const struct tw_evidence *evidence);
void tw_failures_finish(struct tw_failures *failures);

static inline bool tw_failure_is_certain(const struct tw_failure *failure)
{
    return !failure->doubt && !failure->earlier && !failure->stopped && !failure->wait;
}

#endif
