/*
 * --baseline: the findings of a gate's earlier JSON answer, which it accepts. A finding is known by
 * its fingerprint, a text that must stay the same from run to run and from checkout to checkout.
 */
#ifndef GATE_BASELINE_H
#define GATE_BASELINE_H

#include <tracewire/sdk/base/intern.h>
#include <tracewire/sdk/report/report.h>

#define BASELINE_OPTION                                                                            \
    TW_OPTION(STRING, "baseline", "FILE", NULL,                                                    \
              "Fail only on what this earlier JSON answer of the same gate does not have.")

/* All zeros is empty. */
struct baseline {
    struct tw_intern fingerprints;
};

/* Reads the option's file, if it has one, which must be from the report `name`. It fails with a
 * message. */
int baseline_load(struct baseline *baseline, struct tw_host *host, const char *name);
void baseline_finish(struct baseline *baseline);

bool baseline_has(const struct baseline *baseline, const char *fingerprint);

/* Adds to a finding's JSON object what a later run needs to know it by, and `known` if it is. */
void baseline_write(const struct baseline *baseline, struct tw_report *report,
                    const char *fingerprint);

/* Adds a line for the findings that the baseline accepted, if there are any. */
void baseline_print_known(struct tw_report *report, uint64_t count);

#endif
