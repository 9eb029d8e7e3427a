/* The answer of deps --check. */
#ifndef DEPS_PRINT_H
#define DEPS_PRINT_H

#include "answers/build/steps.h"
#include "gate/baseline.h"

#include <tracewire/sdk/report/file_report.h>

/* Returns a tw_verdict or -ENOMEM. */
int check_print(struct tw_file_report *files, const struct tw_steps *steps,
                const struct baseline *baseline);

#endif
