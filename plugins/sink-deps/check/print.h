#ifndef DEPS_CHECK_PRINT_H
#define DEPS_CHECK_PRINT_H

#include "answers/build/steps.h"

#include <tracewire/sdk/report/file_report.h>

/* Prints the answer to --check. Returns 1 if there is a problem, 0 if not, or -ENOMEM. */
int check_print(struct tw_file_report *files, const struct tw_steps *steps);

#endif
