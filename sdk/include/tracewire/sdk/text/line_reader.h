/* Reads an input a line at a time, without copying, and follows a live pipe. */
#ifndef TRACEWIRE_SDK_LINE_READER_H
#define TRACEWIRE_SDK_LINE_READER_H

#include <tracewire/stream.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Set `input` and `limit`, and leave the rest zero. It owns nothing. */
struct tw_line_reader {
    struct tw_input *input;
    size_t limit;      /* the most bytes that a line may have before its newline */
    uint64_t number;   /* of the last line, from 1 */
    bool unterminated; /* the input ended, or failed, before that line's newline */
    bool skipping;     /* the rest of a line that was too long is still to be dropped */
};

/*
 * Returns 1 with the next line, without its LF or CRLF or a leading UTF-8 byte order mark. No
 * NUL follows it, and it is valid until the next call. Returns 0 at the end, an error of
 * tw_input_peek, or -E2BIG as soon as a line passes the limit; the next call goes on after that
 * line.
 */
int tw_line_reader_next(struct tw_line_reader *reader, const char **line, size_t *length);

#ifdef __cplusplus
}
#endif

#endif
