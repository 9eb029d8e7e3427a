/* One line of function_graph, with whichever columns its options give it. */
#ifndef FTRACE_TEXT_LINE_GRAPH_LINE_H
#define FTRACE_TEXT_LINE_GRAPH_LINE_H

#include "base/trace_header.h"

enum graph_kind {
    GRAPH_ENTRY,   /* name() { */
    GRAPH_LEAF,    /* name(); */
    GRAPH_EXIT,    /* } */
    GRAPH_COMMENT, /* an event or a marker, which `text` holds from its start to the line's end */
    GRAPH_SWITCH,  /* the CPU now runs the header's task */
    GRAPH_ARROW,   /* an interrupt begins or ends */
};

struct graph_line {
    enum graph_kind kind;
    struct trace_header header;
    int32_t depth;
    int64_t duration_ns; /* -1 if it is not printed */
    struct span text;    /* the function's name; an exit may have none */
    struct span arguments;
    struct span result;
};

bool graph_line_parse(struct span line, struct graph_line *parsed);

/* The same for what follows the header, which is left as it is. */
bool graph_line_parse_call(struct span text, struct graph_line *parsed);

#endif
