/* The answer of fds, in text and in JSON. */
#ifndef FDS_PRINT_H
#define FDS_PRINT_H

#include "gate/baseline.h"
#include "leaks.h"

/* Ends the line that tw_report_verdict began. */
void leaks_print_verdict(struct tw_report *report, enum tw_verdict verdict, uint32_t fresh,
                         uint32_t known);

void leaks_print_text(struct tw_report *report, const struct leaks *leaks, bool has_verdict);
void leaks_print_json(struct tw_report *report, const struct leaks *leaks,
                      const struct baseline *baseline);

#endif
