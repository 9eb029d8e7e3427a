/* Picks the trace's lines out of a systrace page. */
#ifndef FTRACE_TEXT_INPUT_HTML_H
#define FTRACE_TEXT_INPUT_HTML_H

#include "base/span.h"

enum html_place {
    HTML_NONE,    /* the input is no page */
    HTML_OUTSIDE, /* markup and scripts */
    HTML_OPENING, /* at the start of a block of data, which may be another tool's */
    HTML_TRACE,
};

/* Starts zeroed. */
struct html {
    enum html_place place;
    bool is_string; /* older pages hold the trace in a JavaScript string */
};

bool html_starts_page(struct span line);

/* For every line of a page. Returns whether it is one of the trace, and then trims it to that. */
bool html_filter(struct html *html, struct span *line);

#endif
