/* The lines that are about the trace rather than in it: banners, and notices of loss. */
#ifndef FTRACE_TEXT_LINE_NOTICE_LINE_H
#define FTRACE_TEXT_LINE_NOTICE_LINE_H

#include "base/span.h"

enum notice_kind {
    NOTICE_TRACER,    /* # tracer: nop */
    NOTICE_ENTRIES,   /* # entries-in-buffer/entries-written: 13/13 */
    NOTICE_LOST,      /* CPU:0 [LOST 3 EVENTS] */
    NOTICE_REPORT,    /* the first lines of trace-cmd report */
    NOTICE_COLUMN,    /* # || / _--=> preempt-depth */
    NOTICE_DUMP,      /* Dumping ftrace buffer: */
    NOTICE_DUMP_RULE, /* the dashes before and after that buffer */
    NOTICE_OTHER,     /* any other that the kernel writes between events */
};

struct notice_line {
    enum notice_kind kind;
    struct span name; /* of the tracer, or of the column */
    uint64_t kept;
    uint64_t written;
    int32_t cpu;
    int64_t lost; /* -1 if the line does not say */
};

bool notice_line_parse(struct span line, struct notice_line *notice);

#endif
