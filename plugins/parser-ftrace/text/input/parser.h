/* Reads a trace's text a line at a time, and sends what it finds. */
#ifndef FTRACE_TEXT_INPUT_PARSER_H
#define FTRACE_TEXT_INPUT_PARSER_H

#include "emit/emitter.h"
#include "format/format_set.h"

struct text_parser;

/* NULL without memory. Both arguments are borrowed. Destroy takes NULL. */
struct text_parser *text_parser_create(struct emitter *emitter, const struct format_set *formats);
void text_parser_destroy(struct text_parser *parser);

/* Whether only a trace, or a page that may hold one, would have this line. */
bool text_line_is_trace(struct span line, const struct format_set *formats);

/* Whether a banner or an event has been read; whether something waits for the next line. */
bool text_parser_started(const struct text_parser *parser);
bool text_parser_waiting(const struct text_parser *parser);

/* The rest return 0 or a negative errno. A line has no line ending. */
int text_parser_line(struct text_parser *parser, struct span line);

/* Counts a line that is over the limit, given its start. */
int text_parser_long_line(struct text_parser *parser, struct span start);

/* Sends what waits for the next line, as when a live input has fallen silent. */
int text_parser_flush(struct text_parser *parser);

/* Flushes, and sends the last exec facts and the source's end. */
int text_parser_end(struct text_parser *parser);

#endif
