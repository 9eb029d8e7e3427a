/* Finds what the build files fail to say. */
#ifndef DEPS_PROBLEMS_H
#define DEPS_PROBLEMS_H

#include "check/builds.h"

enum problem_kind { PROBLEM_RACE, PROBLEM_MISSING };

struct problem {
    enum problem_kind kind;
    uint32_t path;             /* of the file, as a text in the tree */
    uint32_t reader;           /* an exec */
    uint32_t writer;           /* an exec; 0 if the build did not write the file */
    const struct build *build; /* that needs the line; NULL for an overlap that no graph judged */
    uint32_t target;           /* in its graph */
    uint32_t input;            /* the target to depend on; 0 for the file itself */
    bool is_order_only;        /* that is enough, as the rebuilding is taken care of */
    bool overlapped;           /* the two steps did run at the same time, or in the wrong order */
};

/* All zeros is empty. */
struct problems {
    TW_ARRAY(struct problem) list; /* races first */
    uint32_t checked;              /* jobs that were held against a graph */
    uint32_t unmatched;            /* jobs that wrote files, and fit no target */
    uint32_t unchecked;            /* steps that wrote files, and that neither tool ran */
};

/* Returns 0 or -ENOMEM; finish `list` either way. */
int problems_find(struct problems *problems, struct builds *builds);

#endif
