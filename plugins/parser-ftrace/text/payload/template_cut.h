/* Matches a payload against a template. Each string is as short as the rest of the line allows. */
#ifndef FTRACE_TEXT_PAYLOAD_TEMPLATE_CUT_H
#define FTRACE_TEXT_PAYLOAD_TEMPLATE_CUT_H

#include "text/payload/cut.h"

/* Fills the cut if the whole payload fits. If lenient, any text may stand where a number should. */
bool template_cut(const struct line_template *template, struct span payload, bool lenient,
                  struct cut *cut);

#endif
