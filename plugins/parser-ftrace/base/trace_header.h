/* What a record says beside its fields. */
#ifndef FTRACE_BASE_TRACE_HEADER_H
#define FTRACE_BASE_TRACE_HEADER_H

#include "base/span.h"

enum trace_clock { TRACE_CLOCK_NONE, TRACE_CLOCK_NS, TRACE_CLOCK_TICKS };

/* An unknown number is -1, and an unknown span is NULL. */
struct trace_header {
    enum trace_clock clock;
    uint64_t time;
    int32_t cpu;
    int32_t pid;
    int32_t tgid;
    struct span comm;
    struct span flags; /* the kernel's column, such as "dNs4."; it gives the context */
    struct span instance;
    struct span system;   /* if a line names it */
    uint8_t depth_column; /* where the flags have the preempt depth; 0 if no banner says */
    bool has_odd_task;    /* a line has more in its task column than a comm can hold */
};

#define TRACE_HEADER_UNKNOWN ((struct trace_header){.cpu = -1, .pid = -1, .tgid = -1})

#endif
