/* Sorts problems by their cause, and says how to mend each. */
#ifndef DEPS_CAUSES_H
#define DEPS_CAUSES_H

#include "check/problems.h"

/* What the problems of one cause share. */
enum cause_kind { CAUSE_FILE, CAUSE_TARGET, CAUSE_NO_DEPFILE };

struct finding {
    const struct problem *problem;
    uint32_t cause; /* from 1, in order of their first problems */
    enum cause_kind cause_kind;
    bool is_known; /* the baseline has it */
};

/* Fills in `cause` and `cause_kind`, and sorts by cause. Returns 0 or -ENOMEM. */
int causes_group(struct finding *findings, uint32_t count, const struct tw_exec_tree *tree);

/* For make it is a whole rule. For ninja it is what to add to the target's own statement. */
void causes_add_line(struct tw_buffer *line, const struct problem *problem,
                     const struct tw_exec_tree *tree);

/* A sentence for where that line is not the best way, as in a generated file; otherwise NULL. */
const char *causes_advise(const struct finding *finding);

#endif
