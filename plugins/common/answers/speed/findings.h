/* The changes that would make a build faster. Each saving comes from playing the build through with
 * it. */
#ifndef ANSWERS_FINDINGS_H
#define ANSWERS_FINDINGS_H

#include "answers/speed/plan.h"

#define MOST_FINDINGS 5

enum finding_kind { FINDING_SERIAL, FINDING_LONG_STEP, FINDING_REPEATED, FINDING_WAITING };

struct finding {
    enum finding_kind kind;
    uint32_t node;     /* the exec, or the first of those that it is about */
    uint32_t count;    /* of jobs or of runs */
    uint32_t cores;    /* that the saving of a serial one assumes */
    uint64_t spent_ns; /* in all of them */
    uint64_t saving_ns;
    bool is_script;  /* of a serial one: no build tool ran the jobs */
    bool is_network; /* of a waiting one; otherwise it slept */
};

/* All zeros is empty. */
struct findings {
    TW_ARRAY(struct finding) list; /* the largest saving first */
    struct tw_idmap online;        /* the execs that used the network */
};

void findings_finish(struct findings *findings);

/* Give it every message after the tree. These two return 0 or -ENOMEM. */
int findings_add(struct findings *findings, const struct tw_exec_tree *tree,
                 const struct tw_message *message);
int findings_find(struct findings *findings, const struct plan *plan,
                  const struct tw_accesses *accesses);

/* The exec to name it by. */
static inline uint32_t finding_exec(const struct finding *finding, const struct plan *plan)
{
    return finding->kind == FINDING_LONG_STEP ? plan->steps->nodes[finding->node].title
                                              : finding->node;
}

/* "serial", "long-step", "repeated" or "waiting". */
const char *finding_kind_name(enum finding_kind kind);

/* What the trace shows, as a sentence that follows the exec's name. Neither has traced text. */
void finding_add_evidence(struct tw_buffer *out, const struct finding *finding);
void finding_add_advice(struct tw_buffer *out, const struct finding *finding);

#endif
