/* --fail-on and --allow: which parts of a run's footprint are forbidden. */
#ifndef FILES_GATE_H
#define FILES_GATE_H

#include "answers/footprint/footprint.h"
#include "gate/baseline.h"

struct gate {
    unsigned places; /* a bit for each tw_place */
    bool network;
    const struct tw_value *allowed; /* the list of globs */
    struct baseline baseline;
};

/* Reads the options. It fails with a message. Finish the baseline either way. */
int gate_init(struct gate *gate, struct tw_host *host);

static inline bool gate_is_set(const struct gate *gate)
{
    return gate->places || gate->network;
}

/* Marks and counts what is forbidden. Returns 0 or -ENOMEM. */
int gate_apply(const struct gate *gate, struct footprint *footprint, struct tw_file_report *report);

/* Whether the trace has a hole that could hide something forbidden. It adds the caveats for its
 * own. */
bool gate_is_unsure(const struct gate *gate, const struct footprint *footprint,
                    struct tw_file_report *report);

#endif
