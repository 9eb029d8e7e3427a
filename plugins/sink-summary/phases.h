/* Prints the exec tree with like siblings merged, and the time of each with all that it started. */
#ifndef SUMMARY_PHASES_H
#define SUMMARY_PHASES_H

#include "answers/build/steps.h"
#include "profile.h"

#include <tracewire/sdk/report/report.h>

/* Returns 0 or -ENOMEM. */
int phases_print(struct tw_report *report, const struct profile *profile,
                 const struct tw_steps *steps);

#endif
