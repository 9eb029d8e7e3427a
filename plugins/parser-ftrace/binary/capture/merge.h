/* Sends the records of all a capture's buffers in the order of time, with the loss among them. */
#ifndef FTRACE_BINARY_CAPTURE_MERGE_H
#define FTRACE_BINARY_CAPTURE_MERGE_H

#include "binary/capture/capture.h"

/* Follows live buffers until the source is told to stop. Call merge_to_end afterwards. */
int merge_follow(struct capture *capture);

/*
 * Sends what is left: all of a file, unless the source is told to stop, or what live buffers hold
 * at this moment. Then fails if anything was damaged.
 */
int merge_to_end(struct capture *capture);

#endif
