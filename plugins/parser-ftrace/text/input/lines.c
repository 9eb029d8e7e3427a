#include "text/input/lines.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define READ_BYTES ((size_t)128 << 10)

/* The kernel hands over whole records, but a pipe may part a record's lines by a moment. */
#define SILENCE_MS 100

int lines_init(struct lines *lines, struct tw_host *host, int fd)
{
    *lines = (struct lines){.host = host, .fd = fd, .data = malloc(LINE_MAX_BYTES + READ_BYTES)};
    lines->unread = (struct span){lines->data, lines->data};
    return lines->data ? 0 : -ENOMEM;
}

void lines_finish(struct lines *lines)
{
    if (lines->host && lines->fd >= 0)
        close(lines->fd);
    free(lines->data);
    *lines = (struct lines){0};
}

enum line_status lines_next(struct lines *lines, struct span *line)
{
    for (;;) {
        const char *newline = memchr(lines->unread.at, '\n', span_length(lines->unread));
        bool dropped = lines->dropping;

        *line = (struct span){lines->unread.at, newline ? newline : lines->unread.end};
        if (!newline && span_empty(*line))
            return lines->ended ? LINE_END : LINE_NEEDS_FILL;
        if (!newline && !dropped && span_length(*line) <= LINE_MAX_BYTES) {
            if (!lines->ended)
                return LINE_NEEDS_FILL;
            if (lines->error) /* half a line could pass for a whole one */
                return LINE_END;
        }
        lines->unread.at = newline ? newline + 1 : line->end;
        lines->dropping = !newline;
        if (dropped)
            continue;
        if (span_length(*line) > LINE_MAX_BYTES)
            return LINE_TOO_LONG;
        while (span_take_suffix(line, "\r")) /* a terminal over adb doubles it */
            ;
        return LINE_READY;
    }
}

static int64_t read_input(struct lines *lines, char *into)
{
    struct tw_input *input = tw_source_input(lines->host);
    const char *data;
    int64_t length = tw_input_peek(input, 1, &data);

    lines->input_has_more = length > (int64_t)READ_BYTES;
    if (lines->input_has_more)
        length = READ_BYTES;
    if (length > 0) {
        memcpy(into, data, (size_t)length);
        tw_input_consume(input, (size_t)length);
    }
    return length;
}

static int64_t read_file(struct lines *lines, char *into)
{
    ssize_t length = TEMP_FAILURE_RETRY(read(lines->fd, into, READ_BYTES));

    return length < 0 ? -errno : length;
}

void lines_fill(struct lines *lines)
{
    size_t kept = span_length(lines->unread);
    int64_t length = -ECANCELED;

    if (lines->unread.at != lines->data)
        memmove(lines->data, lines->unread.at, kept);
    if (!tw_source_stopping(lines->host))
        length = (lines->fd >= 0 ? read_file : read_input)(lines, lines->data + kept);
    lines->ended = length <= 0;
    lines->error = length < 0 ? (int)length : 0;
    lines->unread = span_of(lines->data, kept + (length > 0 ? (size_t)length : 0));
}

bool lines_fall_silent(struct lines *lines)
{
    struct pollfd input = {.fd = tw_input_fd(tw_source_input(lines->host)), .events = POLLIN};

    if (lines->fd >= 0 || input.fd < 0 || lines->input_has_more || poll(&input, 1, 0) > 0)
        return false;
    tw_source_flush(lines->host);
    return poll(&input, 1, SILENCE_MS) <= 0;
}
