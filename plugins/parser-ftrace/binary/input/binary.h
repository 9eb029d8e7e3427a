/* The parser's binary inputs: trace.dat, a copy of tracefs with raw pages, and tracefs itself. */
#ifndef FTRACE_BINARY_INPUT_BINARY_H
#define FTRACE_BINARY_INPUT_BINARY_H

#include "binary/dat/dat.h"
#include "binary/input/folder.h"

/* Starts zeroed. */
struct binary_reader {
    struct capture *capture;
    struct tracefs tracefs;
    struct dat dat;
    bool needs_copy; /* the trace.dat cannot seek, and is opened only by run */
};

/* Whether the input is one of those, and whether it is a trace.dat. They only peek. */
bool binary_recognize(struct tw_input *input);
bool binary_recognize_dat(struct tw_input *input);

/* `formats_dir`, if not NULL, stands in for a folder's own events/. */
int binary_reader_init(struct binary_reader *reader, struct tw_host *host, const char *formats_dir);
int binary_reader_run(struct binary_reader *reader);
void binary_reader_finish(struct binary_reader *reader);

#endif
