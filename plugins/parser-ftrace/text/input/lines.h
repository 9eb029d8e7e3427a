/*
 * Reads lines from the core's input, or from a file within an input that is a folder. It never
 * waits unasked, so that its user can act on a silence, and can look ahead before taking any line.
 */
#ifndef FTRACE_TEXT_INPUT_LINES_H
#define FTRACE_TEXT_INPUT_LINES_H

#include "base/limit.h"
#include "text/line/line_header.h"

#include <tracewire/plugin.h>

enum line_status {
    LINE_READY,
    LINE_TOO_LONG, /* its start is given, and the rest will be dropped */
    LINE_NEEDS_FILL,
    LINE_END, /* `error` says whether the input failed */
};

struct lines {
    struct tw_host *host;
    int fd;     /* owned; -1 to read the core's input */
    char *data; /* room for the longest line and one more read */
    struct span unread;
    bool dropping;
    bool input_has_more;
    bool ended;
    int error;
};

/* Takes over the descriptor, on failure too. Returns 0 or -ENOMEM. */
int lines_init(struct lines *lines, struct tw_host *host, int fd);
void lines_finish(struct lines *lines);

/* A line has no LF or CRLF, and lasts until the next fill. */
enum line_status lines_next(struct lines *lines, struct span *line);

/* Adds to `unread`, which may move, waiting if need be; or else sets `ended`. */
void lines_fill(struct lines *lines);

/* Whether the input is live and has nothing more to give for now. */
bool lines_fall_silent(struct lines *lines);

#endif
