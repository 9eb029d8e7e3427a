/* --show-format: sends formats themselves, as events, in place of a trace. */
#ifndef FTRACE_EMIT_FORMAT_REPORT_H
#define FTRACE_EMIT_FORMAT_REPORT_H

#include "format/format_set.h"

#define OPTION_SHOW_FORMAT "show-format"

/* Whether the option is given. */
bool format_report_wanted(const struct tw_host *host);

/* Fails unless each of the option's globs picks some format. */
int format_report_check(struct tw_host *host, const struct format_set *formats);

/* Sends those that it picks. */
int format_report_send(struct tw_host *host, const struct format_set *formats);

#endif
