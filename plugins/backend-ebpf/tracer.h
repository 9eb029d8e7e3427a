/* One run of the backend, from loading the programs until the trace is over. */
#ifndef EBPF_TRACER_H
#define EBPF_TRACER_H

#include "read/loss.h"

struct tracer {
    struct tw_host *host;
    struct settings settings;
    struct programs programs;
    struct procfs procfs;
    struct reader reader;
    struct loss loss;
    bool has_named_remaining;
    bool has_warned_of_32_bits;
};

/* The plugin's callbacks. Each takes a tracer whose host and settings have been filled in. */
int tracer_start(void *instance);
int tracer_run(void *instance);
int tracer_finish(void *instance);

#endif
