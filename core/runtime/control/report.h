/* What the core itself says on standard error. */
#ifndef TW_RUN_REPORT_H
#define TW_RUN_REPORT_H

#include "runtime/control/state.h"

/* Prints a line on standard error, or keeps it while a sink draws there. */
void report_line(struct run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints a failure of tracewire itself, which makes the exit status 125. */
void report_failure(struct run *run, const char *text);

/* Decides which notices to echo, and echoes one. */
void report_plan_echo(struct run *run);
void report_echo(struct run *run, const struct tw_message *notice);

/* Call it when a person is shown a hidden value. The first time, it tells them the flag. */
void report_hidden(struct run *run);

/* Prints what was kept back, and the totals. */
void report_finish(struct run *run);

#endif
