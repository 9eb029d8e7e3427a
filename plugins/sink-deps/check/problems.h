/* What the build files fail to say, and which jobs could not be held against them. */
#ifndef DEPS_PROBLEMS_H
#define DEPS_PROBLEMS_H

#include "answers/build/builds.h"

/* All but the last are races. */
enum problem_kind {
    PROBLEM_RUNS_TWICE, /* one recipe makes two targets, and runs for each */
    PROBLEM_WRITE,      /* two jobs write one file */
    PROBLEM_FOLDER,     /* a job writes into a folder that another makes */
    PROBLEM_READ,       /* a job reads what another writes */
    PROBLEM_MISSING,
};

struct problem {
    enum problem_kind kind;
    uint32_t path;       /* of the file, as a text in the tree */
    uint32_t reader;     /* the exec that used it */
    uint32_t writer;     /* an exec; 0 if the build did not write the file */
    struct build *build; /* that needs the line; NULL for an overlap that no graph judged */
    uint32_t target;     /* in its graph */
    uint32_t input;      /* the target to depend on; 0 for the file itself */
    bool is_order_only;  /* that is enough, as the rebuilding is taken care of */
    bool overlapped;     /* the two steps did run at the same time, or in the wrong order */
};

/* Of two that hold for a job, the earlier one is given. */
enum unchecked {
    UNCHECKED_OTHER_TOOL,
    UNCHECKED_NO_GRAPH,
    UNCHECKED_CHANGED,
    UNCHECKED_READ_DIFFERENTLY,
    UNCHECKED_NO_TARGET,
    UNCHECKED_FORCED,
    UNCHECKED_WILDCARD,
    UNCHECKED_POOL,
    UNCHECKED_REASONS,
};

/* All zeros is empty. */
struct problems {
    TW_ARRAY(struct problem) list; /* races first */
    uint32_t checked; /* jobs that left a file or failed, and were held against a graph */
    uint32_t unchecked[UNCHECKED_REASONS];
};

/* Returns 0 or -ENOMEM; finish `list` either way. */
int problems_find(struct problems *problems, struct builds *builds);

#endif
