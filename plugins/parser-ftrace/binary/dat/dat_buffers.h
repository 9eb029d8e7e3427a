/* Finds each CPU's pages in a trace.dat, and adds them to its capture. */
#ifndef FTRACE_BINARY_DAT_DAT_BUFFERS_H
#define FTRACE_BINARY_DAT_DAT_BUFFERS_H

#include "binary/dat/dat_reader.h"

/* Version 6: the reader stands after "flyrecord". With `has_clock`, the clock follows the CPUs. */
void dat_add_flyrecord(struct dat_reader *reader, const char *name, bool has_clock);

/* Version 7: the reader holds a BUFFER option. */
void dat_add_buffer(struct dat_reader *option);

/*
 * Version 7 lists a buffer's CPUs after their pages, so a file that is cut short has lost the list.
 * This looks for pages in the sections from that offset on.
 */
void dat_recover_buffers(struct dat *dat, uint64_t offset, enum trace_clock clock);

/* Takes the text of all the CPUSTAT options, once the buffers are there. */
void dat_add_stats(struct dat *dat, struct span text);

#endif
