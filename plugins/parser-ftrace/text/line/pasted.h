/* Undoes what a log, a mail or an editor did to a trace's line on its way here. */
#ifndef FTRACE_TEXT_LINE_PASTED_H
#define FTRACE_TEXT_LINE_PASTED_H

#include "base/span.h"

#include <tracewire/sdk/base/buffer.h>

/*
 * Takes what stands before the line: a mail's "> ", at most `max_quotes` deep, and then the heads
 * of grep, a CI log, syslog and dmesg. Returns how deep the quotes were.
 */
unsigned pasted_take_prefix(struct span *line, unsigned max_quotes);

/*
 * The line with spaces again where it has no-break spaces, or tabs in its columns. That is the line
 * itself, or else it is in `copy`, which the caller checks for failure.
 */
struct span pasted_restore_spaces(struct span line, struct tw_buffer *copy);

#endif
