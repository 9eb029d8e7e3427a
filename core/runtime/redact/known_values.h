/* The secrets found so far, so that a copy is recognised where no name goes with it. */
#ifndef TW_KNOWN_VALUES_H
#define TW_KNOWN_VALUES_H

#include "runtime/redact/slice.h"

#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

#define KNOWN_START_BITS 16

struct known_value {
    uint32_t variable; /* in `variables`, or 0 */
    bool is_derived;   /* it is another value's form or part */
};

/* All zeros is an empty set. */
struct known_values {
    struct tw_intern values;
    TW_ARRAY(struct known_value) details; /* by the id of a value, less 1 */
    size_t size;                          /* of all the values */
    struct tw_intern variables;           /* NAME for a variable's first value, then NAME#2... */
    struct tw_idmap value_counts;         /* by the id of a NAME */

    struct tw_idmap index;   /* by the hash of a value's start, or of a piece of one */
    struct tw_idmap lengths; /* by the first four bytes of those: a bit for each one's length */
    uint8_t starts[(1 << KNOWN_START_BITS) / 8]; /* by a hash of the same, to pass over most text */
    bool has_words;                              /* a value has a space in it */

    uint64_t changes; /* rises whenever an answer may have changed */
    bool failed;      /* memory ran out, so something was not remembered */
};

/* Remembers a secret, and the variable that holds it and nothing else, which may be empty. */
void known_values_add(struct known_values *known, struct slice value, struct slice variable);

/* The first copy from `from` on, or an empty slice. If the text was cut, so may the copy be. */
struct slice known_values_find(const struct known_values *known, struct slice text,
                               const char *from, bool is_cut);

/* The first variable that held the value, as tw_value_variables gives it; "" if none did. */
const char *known_values_variable(const struct known_values *known, struct slice value);

void known_values_finish(struct known_values *known);

#endif
