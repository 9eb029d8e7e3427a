/*
 * Sends each loss once. Pages say where records were overwritten, but a full page has no room to
 * say how many; stats say how many, but not where.
 */
#ifndef FTRACE_BINARY_CAPTURE_LOSS_H
#define FTRACE_BINARY_CAPTURE_LOSS_H

#include "binary/capture/capture.h"

/* Before files are read: works out from the stats what their pages leave uncounted, if it can. */
int loss_measure_gaps(struct capture *capture, uint32_t chunk_limit);

/* Sends and clears the buffer's gap. */
int loss_send_gap(struct capture *capture, struct cpu_buffer *buffer,
                  const struct trace_header *where);

/* Sends what the kernel never wrote to a buffer, and so no page can show. */
int loss_send_dropped(struct capture *capture);

/* After the last record: sends all that is left. */
int loss_send_rest(struct capture *capture);

#endif
