/* The parser's binary inputs: trace.dat, a copy of tracefs with raw pages, and tracefs itself. */
#ifndef FTRACE_BINARY_H
#define FTRACE_BINARY_H

#include <stdbool.h>
#include <tracewire/plugin.h>

/* Whether the input is one of those. It only peeks. */
bool binary_recognize(struct tw_input *input);

/* A parser's whole run. `formats_dir`, if not NULL, stands in for a folder's own events/. */
int binary_read(struct tw_host *host, struct tw_input *input, const char *formats_dir);

#endif
