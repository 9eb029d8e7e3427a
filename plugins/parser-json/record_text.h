/* Cuts an input into the texts of its records, as tracewire writes them or as jq prints them. */
#ifndef PARSER_JSON_RECORD_TEXT_H
#define PARSER_JSON_RECORD_TEXT_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/text/line_reader.h>

/* Set the reader's input and limit, and leave the rest zero. */
struct record_splitter {
    struct tw_line_reader lines;
    struct tw_buffer joined; /* a record of several lines */
};

struct record_text {
    const char *data; /* valid until the next call */
    size_t length;
    uint64_t line;   /* where it starts */
    bool ends_input; /* no newline follows it, so it may be cut short */
};

void record_splitter_finish(struct record_splitter *splitter);

/*
 * Returns 1 with the next line, or with the lines from a lone "{" to the "}" of the same indent. It
 * drops blank lines, and the brackets and commas of a pretty-printed array of records. Otherwise it
 * returns what tw_line_reader_next does, or -ENOMEM.
 */
int record_splitter_next(struct record_splitter *splitter, struct record_text *text);

/* Drops that many bytes from the start of the text, and the blanks and commas after them. */
void record_text_drop(struct record_text *text, size_t length);

/* Whether the text holds more than that many JSON values, roughly. It need not be valid. */
bool record_text_exceeds(const struct record_text *text, size_t value_limit);

#endif
