/* The columns before an event: task, CPU, flags and time, in each style that prints them. */
#ifndef FTRACE_TEXT_LINE_LINE_HEADER_H
#define FTRACE_TEXT_LINE_LINE_HEADER_H

#include "base/limit.h"
#include "base/trace_header.h"

#define LINE_MAX_MIB   1
#define LINE_MAX_BYTES MIB(LINE_MAX_MIB)

/* The kernel pads a comm on the left to this width. */
#define COMM_WIDTH 16

/* Fills the header and `body`, which is what follows the time's colon, if the line has them. */
bool line_header_parse(struct span line, struct trace_header *header, struct span *body);

/* The same, only if the comm ends at that offset. */
bool line_header_parse_at(struct span line, size_t dash, struct trace_header *header,
                          struct span *body);

/* Takes "12.000345", "345us" or a bare count of ticks. */
bool time_take(struct span *text, struct trace_header *header);

/* Takes a decimal fraction as a whole number of units of 10^-places, which is at most 9. */
bool fixed_point_take(struct span *text, int places, uint64_t *value);

/* Takes a flags column such as "dNs4."; empty if there is none. */
struct span flags_take(struct span *text);

/* Takes a name, or a symbol such as "do_open.isra.0+0x1/0x20 [module] <c1000000>". */
struct span symbol_take(struct span *text);

/* Sets the comm, unless it is the kernel's mark for one that it does not know. */
void header_set_comm(struct trace_header *header, struct span comm);

#endif
