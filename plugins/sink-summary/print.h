#ifndef SUMMARY_PRINT_H
#define SUMMARY_PRINT_H

#include "profile.h"

#include <tracewire/sdk/report/report.h>

/* The first lines of the text. */
void profile_print_totals(struct tw_report *report, const struct profile *profile);

/* `chain` is the execs from the root down to profile->last. Text leaves out one of length 0. */
void profile_print_text(struct tw_report *report, const struct profile *profile,
                        const uint32_t *chain, uint32_t length);
void profile_print_json(struct tw_report *report, const struct profile *profile,
                        const uint32_t *chain, uint32_t length);

#endif
