/* The file that a failed program could not have, by the trace's file events. */
#ifndef ANSWERS_LACK_H
#define ANSWERS_LACK_H

#include "answers/failure/failure.h"

#include <tracewire/sdk/graph/accesses.h>

enum tw_lack_kind {
    TW_LACK_NONE,
    TW_LACK_REFUSED,
    TW_LACK_NOT_YET_MADE, /* another job made it later, or the build has a rule for it */
    TW_LACK_HALF_MADE,    /* the job that wrote it was still running */
};

struct tw_lack {
    enum tw_lack_kind kind;
    uint32_t path;  /* a text of the tree */
    uint32_t maker; /* an exec of the other job; 0 if that never ran */
    int result;     /* of a refused call */
};

/* Whether the build that `tool` ran has a rule for the path, other than that of `job`. */
typedef bool tw_rule_finder(void *context, uint32_t tool, uint32_t job, const char *path);

/* Only files that the failure's words name count. `has_rule` may be NULL. Returns 0 or -ENOMEM. */
int tw_lack_find(struct tw_lack *lack, struct tw_exec_tree *tree,
                 const struct tw_accesses *accesses, const struct tw_evidence *evidence,
                 const struct tw_failure *failure, tw_rule_finder *has_rule, void *context);

#endif
