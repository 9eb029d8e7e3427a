/* The answer of deps --cost. */
#ifndef DEPS_COSTS_H
#define DEPS_COSTS_H

#include "answers/build/cost.h"

/* Returns 0 or -ENOMEM. */
int costs_print(struct tw_file_report *files, const struct tw_steps *steps);

#endif
