#ifndef SUMMARY_PRINT_H
#define SUMMARY_PRINT_H

#include "common/report.h"
#include "profile.h"

/* `chain` is the execs from the root down to profile->last. */
void profile_print_text(struct report *report, const struct profile *profile, const uint32_t *chain,
                        uint32_t length);
void profile_print_json(struct report *report, const struct profile *profile, const uint32_t *chain,
                        uint32_t length);

#endif
