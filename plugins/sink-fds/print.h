#ifndef FDS_PRINT_H
#define FDS_PRINT_H

#include "leaks.h"

#include <tracewire/sdk/report/report.h>

void leaks_print_text(struct tw_report *report, const struct leaks *leaks);
void leaks_print_json(struct tw_report *report, const struct leaks *leaks);

#endif
