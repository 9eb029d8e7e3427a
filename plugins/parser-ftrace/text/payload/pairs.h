/* Cuts a payload at each " key=": the last resort, when there is no template or none fits. */
#ifndef FTRACE_TEXT_PAYLOAD_PAIRS_H
#define FTRACE_TEXT_PAYLOAD_PAIRS_H

#include "text/payload/cut.h"

/* The space before the first " key=", or the end. */
const char *pair_find_next(struct span text);

/*
 * `format` and `printed`, its template, may be NULL. No text is dropped: what comes before the
 * first key goes under CUT_TEXT_KEY. Returns whether there was none of that.
 */
bool pairs_cut(const struct event_format *format, const struct line_template *printed,
               struct span payload, struct cut *cut);

#endif
