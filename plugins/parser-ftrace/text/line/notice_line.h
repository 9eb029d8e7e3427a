/* The lines that are about the trace rather than in it: banners, and notices of loss. */
#ifndef FTRACE_TEXT_LINE_NOTICE_LINE_H
#define FTRACE_TEXT_LINE_NOTICE_LINE_H

#include "base/span.h"

enum notice_kind {
    NOTICE_TRACER,    /* # tracer: nop */
    NOTICE_ENTRIES,   /* # entries-in-buffer/entries-written: 13/13 */
    NOTICE_LOST,      /* CPU:0 [LOST 3 EVENTS] */
    NOTICE_CPU_START, /* ##### CPU 1 buffer started ####, where its older records are lost */
    NOTICE_TASK,      /* # | task: pump-207 (uid:0 nice:0 policy:0 rt_prio:0) */
    NOTICE_START,     /* # => started at: uart_flush */
    NOTICE_REPORT,    /* the first lines of trace-cmd report */
    NOTICE_COLUMN,    /* # || / _--=> preempt-depth */
    NOTICE_DUMP,      /* Dumping ftrace buffer: */
    NOTICE_DUMP_RULE, /* the dashes before and after that buffer */
    NOTICE_OTHER,     /* any other that the kernel writes between events */
};

struct notice_line {
    enum notice_kind kind;
    struct span name; /* of the tracer, the column, the task or the function */
    uint64_t kept;
    uint64_t written;
    uint64_t latency_us; /* 0 if the banner has none */
    int32_t cpu, pid;
    int64_t lost; /* -1 if the line does not say */
};

bool notice_line_parse(struct span line, struct notice_line *notice);

#endif
