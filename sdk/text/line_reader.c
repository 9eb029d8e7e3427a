#include <tracewire/sdk/text/line_reader.h>

#include <tracewire/sdk/base/utf8.h>

#include <errno.h>
#include <string.h>

static int skip_line(struct tw_line_reader *reader)
{
    while (reader->skipping) {
        const char *data;
        int64_t available = tw_input_peek(reader->input, 1, &data);

        if (available <= 0)
            return (int)available;

        const char *newline = memchr(data, '\n', (size_t)available);
        tw_input_consume(reader->input, newline ? (size_t)(newline + 1 - data) : (size_t)available);
        reader->skipping = !newline;
    }
    return 1;
}

/* Peeks until there is a whole line, the last one or too long a one, and gives its length. */
static int find_line(struct tw_line_reader *reader, const char **line, size_t *length)
{
    for (size_t searched = 0;;) {
        int64_t available = tw_input_peek(reader->input, searched + 1, line);

        if (available <= 0)
            return (int)available;

        const char *newline = memchr(*line + searched, '\n', (size_t)available - searched);
        *length = newline ? (size_t)(newline - *line) : (size_t)available;
        reader->unterminated = *length == searched && !newline;
        if (newline || reader->unterminated || *length > reader->limit)
            return 1;
        searched = *length;
    }
}

int tw_line_reader_next(struct tw_line_reader *reader, const char **line, size_t *length)
{
    int status = skip_line(reader);

    if (status > 0)
        status = find_line(reader, line, length);
    if (status <= 0)
        return status;

    reader->number++;
    if (*length > reader->limit) {
        tw_input_consume(reader->input, *length);
        reader->skipping = true;
        return -E2BIG;
    }
    tw_input_consume(reader->input, *length + !reader->unterminated);
    if (*length > 0 && (*line)[*length - 1] == '\r')
        --*length;

    size_t mark = reader->number == 1 ? tw_text_bom_length(*line, *length) : 0;
    *line += mark;
    *length -= mark;
    return 1;
}
