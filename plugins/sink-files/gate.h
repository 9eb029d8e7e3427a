/* --fail-on and --allow: which parts of a run's footprint are forbidden. */
#ifndef FILES_GATE_H
#define FILES_GATE_H

#include "footprint.h"

struct gate {
    unsigned places; /* a bit for each tw_place */
    bool network;
    const struct tw_value *allowed; /* the list of globs */
};

/* Reads the options. It fails with a message. */
int gate_init(struct gate *gate, struct tw_host *host);

static inline bool gate_is_set(const struct gate *gate)
{
    return gate->places || gate->network;
}

/* Marks and counts what is forbidden. Returns 0 or -ENOMEM. */
int gate_apply(const struct gate *gate, struct footprint *footprint,
               const struct tw_file_report *report);

/* Whether the run fails: it touched something forbidden, or lost events that could have shown so.
 */
bool gate_fails(const struct gate *gate, const struct footprint *footprint,
                const struct tw_file_report *report);

#endif
