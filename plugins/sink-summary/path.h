/* Prints the critical path, and how much faster more cores could make the run. */
#ifndef SUMMARY_PATH_H
#define SUMMARY_PATH_H

#include "answers/speed/speed.h"

#include <tracewire/sdk/report/file_report.h>

/* The trace must have file events. Returns 0 or -ENOMEM. */
int path_print(struct tw_file_report *files, const struct speed *speed);

#endif
