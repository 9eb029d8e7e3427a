/* Follows each failure down from the root to the exec where it began. */
#ifndef WHY_FAILURE_H
#define WHY_FAILURE_H

#include "messages.h"

/* Any of these but the first two may be 0. */
struct failure {
    uint32_t culprit; /* the exec where it began, which may be one that could not be run */
    uint32_t process; /* whose status began it: the culprit's, or a plain fork of it */
    uint32_t doubt;   /* an exec on the way that may have failed by itself */
    uint32_t earlier; /* an exec that failed before the culprit, and may be why it did */
    uint32_t passed;  /* the culprit's last failed child, which it went on after */
    uint32_t stopped; /* a process above that was stopped from outside while the culprit ran */
    bool has_message;
};

struct failures {
    TW_ARRAY(struct failure) list;      /* one for each root that failed */
    TW_ARRAY(struct failure) others;    /* in other jobs, and as likely to be the cause */
    TW_ARRAY(struct failure) tolerated; /* the rest: those with a message first, the latest first */
    uint32_t roots;
    uint32_t unknown_roots; /* they had not ended, or the trace does not say how */
    uint32_t harmless;      /* the processes that failed in those of `tolerated` */
};

/* Fills failures that are all zeros. Returns 0 or -ENOMEM; call finish either way. */
int failures_find(struct failures *failures, const struct tw_exec_tree *tree,
                  const struct messages *messages);
void failures_finish(struct failures *failures);

#endif
