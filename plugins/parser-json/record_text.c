#include "record_text.h"

#include <tracewire/sdk/base/utf8.h>

#include <errno.h>

/* `jq --seq` puts this before each record. */
#define RECORD_SEPARATOR '\036'

void record_splitter_finish(struct record_splitter *splitter)
{
    tw_buffer_finish(&splitter->joined);
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n' || byte == RECORD_SEPARATOR;
}

/* Drops the blanks around a line and a comma after it. Returns its indent. */
static size_t trim(const char **data, size_t *length)
{
    /* Each of the files that `cat` joined may start with a byte order mark. */
    size_t mark = tw_text_bom_length(*data, *length), indent = 0;

    *data += mark;
    *length -= mark;
    for (; *length > 0 && is_blank(**data); ++*data, --*length)
        indent += **data != RECORD_SEPARATOR;
    while (*length > 0 && is_blank((*data)[*length - 1]))
        --*length;
    if (*length > 1 && (*data)[*length - 1] == ',' && (*data)[*length - 2] == '}')
        --*length;
    return indent;
}

static int join_lines(struct record_splitter *splitter, struct record_text *text, size_t indent)
{
    struct tw_buffer *joined = &splitter->joined;
    bool is_closed = false;

    tw_buffer_clear(joined);
    tw_buffer_add_string(joined, "{\n");
    while (!is_closed) {
        const char *line, *content;
        size_t length, content_length;
        int status = tw_line_reader_next(&splitter->lines, &line, &length);

        if (status == -E2BIG || (status > 0 && joined->length + length > splitter->lines.limit))
            return -E2BIG;
        /* The next call reports the end, or the error, again. */
        if (status <= 0)
            break;
        content = line;
        content_length = length;
        is_closed =
            trim(&content, &content_length) <= indent && content_length == 1 && *content == '}';
        tw_buffer_add(joined, line, is_closed ? (size_t)(content + 1 - line) : length);
        tw_buffer_add_char(joined, '\n');
    }
    text->data = joined->data;
    text->length = joined->length;
    text->ends_input = !is_closed;
    return joined->failed ? -ENOMEM : 1;
}

int record_splitter_next(struct record_splitter *splitter, struct record_text *text)
{
    for (;;) {
        int status = tw_line_reader_next(&splitter->lines, &text->data, &text->length);

        text->line = splitter->lines.number;
        text->ends_input = splitter->lines.unterminated;
        if (status <= 0)
            return status;

        size_t indent = trim(&text->data, &text->length);
        if (text->length == 1 && text->data[0] == '{')
            return join_lines(splitter, text, indent);
        if (text->length > 1 || (text->length == 1 && text->data[0] != '[' && text->data[0] != ']'))
            return 1;
    }
}

void record_text_drop(struct record_text *text, size_t length)
{
    while (length < text->length && (is_blank(text->data[length]) || text->data[length] == ','))
        length++;
    text->data += length;
    text->length -= length;
}

bool record_text_exceeds(const struct record_text *text, size_t value_limit)
{
    bool in_string = false;
    size_t count = 0;

    if (text->length <= value_limit)
        return false;
    for (size_t at = 0; at < text->length && count <= value_limit; at++) {
        char byte = text->data[at];

        if (byte == '"')
            in_string = !in_string;
        else if (in_string)
            at += byte == '\\';
        else
            count += byte == ',' || byte == '[' || byte == '{';
    }
    return count > value_limit;
}
