/* The secrets found so far, so that a copy is recognised where no name goes with it. */
#ifndef TW_KNOWN_VALUES_H
#define TW_KNOWN_VALUES_H

#include "runtime/redact/span.h"

#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

/* All zeros is an empty set. */
struct known_values {
    struct tw_intern values;
    struct tw_idmap lengths; /* by the first bytes of values: a bit for each one's length */
    bool starts[256];        /* the first byte of any value, to pass over most text quickly */
};

/* Adds a value, unless it would turn up by chance in other text. Returns 0 or -ENOMEM. */
int known_values_add(struct known_values *known, struct span value);

/* Where the first copy of a value starts, or NULL. If the text was cut, so may the copy be. */
const char *known_values_find(const struct known_values *known, struct span text, bool is_cut);

void known_values_finish(struct known_values *known);

#endif
