/* What a change to each source file sets off: the steps that read it, and all that those fed. */
#ifndef ANSWERS_COST_H
#define ANSWERS_COST_H

#include "answers/build/steps.h"

#include <tracewire/sdk/report/file_report.h>

struct tw_cost {
    uint64_t cpu_ns;
    uint32_t file;
    uint32_t steps;
    uint32_t readers; /* the steps among those that read it themselves */
};

struct tw_costs {
    TW_ARRAY(struct tw_cost) list; /* dearest first */
    uint64_t cpu_ns;               /* of the whole run */
    uint32_t without_usage;        /* processes whose CPU time is not known */
};

/* Returns 0 or -ENOMEM; finish `list` either way. */
int tw_costs_find(struct tw_costs *costs, const struct tw_file_report *files,
                  const struct tw_steps *steps);

#endif
