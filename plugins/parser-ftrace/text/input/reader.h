/* The parser's text inputs: a file, a pipe, or the `trace` in a folder. */
#ifndef FTRACE_TEXT_INPUT_READER_H
#define FTRACE_TEXT_INPUT_READER_H

#include "text/input/parser.h"
#include "text/input/wrapped.h"
#include "tracefs/surroundings.h"

/* Starts zeroed. */
struct text_reader {
    struct surroundings around;
    struct format_set formats;
    struct emitter emitter;
    struct tw_input *input; /* the parser's, or a file of its folder */
    struct wrapped wrapped;
    int error; /* of reading */
    struct text_parser *parser;
};

/* How sure it is that the input is a trace, from 1 to 95, by what has already arrived. */
int text_probe(struct tw_input *input);

/* From start: refuses an input with no trace in it. Finish the reader after a failure too. */
int text_reader_init(struct text_reader *reader, struct tw_host *host, const char *formats_dir);
int text_reader_run(struct text_reader *reader);
void text_reader_finish(struct text_reader *reader);

#endif
