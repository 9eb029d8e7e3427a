/* Prints what would make the run faster, and how long it would take with other numbers of jobs. */
#ifndef SUMMARY_ADVICE_H
#define SUMMARY_ADVICE_H

#include "answers/speed/findings.h"

#include <tracewire/sdk/report/report.h>

#define MOST_JOB_COUNTS 64

/* The numbers of --jobs. */
struct job_counts {
    uint32_t items[MOST_JOB_COUNTS];
    uint32_t count;
};

/* It fails with a message. */
int job_counts_read(struct job_counts *jobs, struct tw_host *host);

void findings_print(struct tw_report *report, const struct findings *findings,
                    const struct plan *plan);

/* Returns 0 or -ENOMEM. */
int predictions_print(struct tw_report *report, const struct plan *plan,
                      const struct job_counts *jobs);

#endif
