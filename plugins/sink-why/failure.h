/*
 * Follows a failure down from the root. A trace does not show why a program gave up, but it shows
 * what the program did after a child failed: one that goes on starting others did not mind.
 */
#ifndef WHY_FAILURE_H
#define WHY_FAILURE_H

#include <tracewire/sdk/exec/exec_tree.h>

struct failure {
    uint32_t culprit; /* the exec where it began, which may be one that could not be run */
    uint32_t process; /* whose status began it: the culprit's, or a plain fork of it */
    uint32_t doubt;   /* an exec on the way that may have failed by itself; 0 if there is none */
    uint32_t passed;  /* the culprit's last failed child, which it went on after; 0 if none */
};

struct failures {
    TW_ARRAY(struct failure) list; /* one for each root that failed */
    TW_ARRAY(uint32_t) others;     /* execs where a failure began that could as well be the cause */
    uint32_t roots;
    uint32_t unknown_roots; /* they had not ended, or the trace does not say how */
    uint32_t harmless;      /* processes that failed, but in none of those chains */
};

/* Fills failures that are all zeros. Returns 0 or -ENOMEM; call finish either way. */
int failures_find(struct failures *failures, const struct tw_exec_tree *tree);
void failures_finish(struct failures *failures);

#endif
