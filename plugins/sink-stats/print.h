/* The answer, from groups that are sorted. */
#ifndef STATS_PRINT_H
#define STATS_PRINT_H

#include "groups.h"

#include <tracewire/sdk/report/report.h>

/* With `every_histogram`, each group that is shown gets its own, however many there are. */
void print_text(struct tw_report *report, const struct groups *groups, bool every_histogram);
void print_json(struct tw_report *report, const struct groups *groups);

#endif
