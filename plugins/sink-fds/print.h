#ifndef FDS_PRINT_H
#define FDS_PRINT_H

#include "common/report.h"
#include "leaks.h"

void leaks_print_text(struct report *report, const struct leaks *leaks);
void leaks_print_json(struct report *report, const struct leaks *leaks);

#endif
