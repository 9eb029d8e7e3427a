/*
 * Lays a report's text out as GitHub's Markdown. Whatever could be taken for markup, a link, a
 * mention or a reference to an issue is set as code, since a backslash stops only the first of
 * these.
 */
#include "layout.h"

#include <ctype.h>

#define MOST_DEPTH 8

enum look { LOOK_PLAIN, LOOK_STRONG, LOOK_CODE };

struct writer {
    struct tw_buffer *out;
    struct tw_buffer text;      /* a line or a cell, without its marks */
    struct tw_buffer looks;     /* an enum look for each of those bytes */
    size_t indents[MOST_DEPTH]; /* of the open lists */
    size_t depth;
};

static void read_marked(struct writer *writer, const char *at, size_t length)
{
    bool is_code = false, is_strong = false;

    tw_buffer_clear(&writer->text);
    tw_buffer_clear(&writer->looks);
    for (const char *end = at + length; at < end; at++) {
        if (*at == MARK_CODE) {
            is_code = !is_code;
        } else if (*at == '\033') {
            is_strong = at[2] != 'm' && at[2] != *TW_STYLE_FAINT;
            at += strcspn(at, "m");
        } else {
            tw_buffer_add_char(&writer->text, *at);
            tw_buffer_add_char(&writer->looks, is_code     ? LOOK_CODE
                                               : is_strong ? LOOK_STRONG
                                                           : LOOK_PLAIN);
        }
    }
    tw_buffer_string(&writer->text);
    writer->out->failed |= writer->text.failed || writer->looks.failed;
}

static bool could_be_markup(const char *word, size_t length, bool starts_line)
{
    const char *colon = memchr(word, ':', length);
    size_t digits = strspn(word, "0123456789");

    if (starts_line &&
        (strchr("+-=>", *word) || (digits + 1 == length && digits && strchr(".)", word[digits]))))
        return true;
    for (size_t at = 0; at < length; at++) {
        if (strchr("\\`*_[]<&|~#@$", word[at]))
            return true;
    }
    return memmem(word, length, "www.", 4) ||
           (colon && colon + 1 < word + length && !isdigit((unsigned char)colon[1]));
}

/* Sets such words as code, and joins two pieces of code that only a space parts. */
static void find_code(struct writer *writer)
{
    const char *text = writer->text.data;
    char *looks = writer->looks.data;

    for (size_t at = 0, end; at < writer->text.length; at = end + 1) {
        for (end = at; text[end] && text[end] != ' ' && looks[end] != LOOK_CODE;)
            end++;
        if (end > at && could_be_markup(text + at, end - at, at == strspn(text, " ")))
            memset(looks + at, LOOK_CODE, end - at);
    }
    for (size_t at = 1; at + 1 < writer->text.length; at++) {
        if (text[at] == ' ' && looks[at - 1] == LOOK_CODE && looks[at + 1] == LOOK_CODE)
            looks[at] = LOOK_CODE;
    }
}

/* One more than the longest run of backticks. */
static size_t fence_length(const char *text, size_t length)
{
    size_t longest = 0;

    for (size_t at = 0, run = 0; at < length; at++) {
        run = text[at] == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest + 1;
}

static void add_code(struct tw_buffer *out, const char *text, size_t length, bool in_table)
{
    size_t fence = fence_length(text, length);
    bool is_padded = fence > 1 || *text == ' ';

    tw_buffer_add_repeated(out, '`', fence);
    tw_buffer_add_repeated(out, ' ', is_padded);
    for (size_t at = 0; at < length; at++) {
        tw_buffer_add_repeated(out, '\\', in_table && text[at] == '|');
        tw_buffer_add_char(out, text[at]);
    }
    tw_buffer_add_repeated(out, ' ', is_padded);
    tw_buffer_add_repeated(out, '`', fence);
}

/* Emphasis holds only between spaces. */
static void add_strong(struct tw_buffer *out, const char *text, size_t at, size_t end)
{
    size_t first = at + strspn(text + at, " "), last = end;

    while (last > first && text[last - 1] == ' ')
        last--;
    if (first >= last || (first > 0 && text[first - 1] != ' ') || (text[last] && text[last] != ' '))
        tw_buffer_add(out, text + at, end - at);
    else
        tw_buffer_printf(out, "%*s**%.*s**%*s", (int)(first - at), "", (int)(last - first),
                         text + first, (int)(end - last), "");
}

static void add_inline(struct writer *writer, const char *marked, size_t length, bool in_table)
{
    read_marked(writer, marked, length);
    if (writer->out->failed)
        return;
    find_code(writer);

    const char *text = writer->text.data, *looks = writer->looks.data;
    for (size_t at = strspn(text, " "), end; at < writer->text.length; at = end) {
        for (end = at; end < writer->text.length && looks[end] == looks[at];)
            end++;
        if (looks[at] == LOOK_CODE)
            add_code(writer->out, text + at, end - at, in_table);
        else if (looks[at] == LOOK_STRONG)
            add_strong(writer->out, text, at, end);
        else
            tw_buffer_add(writer->out, text + at, end - at);
    }
}

/* Ends any list, and leaves an empty line. */
static void start_part(struct writer *writer)
{
    tw_buffer_add_repeated(writer->out, '\n', writer->out->length > 0);
    writer->depth = 0;
}

static void add_row(struct writer *writer, const char *cell, bool is_titles)
{
    for (; cell; cell = next_cell(cell)) {
        cell += is_titles && *cell == '>';
        tw_buffer_add_string(writer->out, "| ");
        add_inline(writer, cell, cell_length(cell), true);
        tw_buffer_add_char(writer->out, ' ');
    }
    tw_buffer_add_string(writer->out, "|\n");
}

/* These two return the line after the last of theirs. */
static const char *add_table(struct writer *writer, const char *titles)
{
    const char *row = next_line(titles);

    titles += strspn(titles, " ");
    start_part(writer);
    add_row(writer, titles, true);
    for (const char *cell = titles; cell; cell = next_cell(cell))
        tw_buffer_add_string(writer->out, *cell == '>' ? "|--:" : "|---");
    tw_buffer_add_string(writer->out, "|\n");
    for (; is_inside(row); row = next_line(row))
        add_row(writer, row, false);
    return row;
}

static const char *add_block(struct writer *writer, const char *first)
{
    const char *end = first;

    while (is_inside(end))
        end = next_line(end);
    read_marked(writer, first, (size_t)(end - first));

    size_t fence = fence_length(writer->text.data, writer->text.length) + 2;
    start_part(writer);
    tw_buffer_add_repeated(writer->out, '`', fence);
    tw_buffer_printf(writer->out, "text\n%s", tw_buffer_string(&writer->text));
    tw_buffer_add_repeated(writer->out, '`', fence);
    tw_buffer_add_char(writer->out, '\n');
    return end;
}

static void start_item(struct writer *writer, size_t indent)
{
    if (writer->depth == 0)
        start_part(writer);
    while (writer->depth > 0 &&
           (writer->indents[writer->depth - 1] >= indent || writer->depth == MOST_DEPTH))
        writer->depth--;
    tw_buffer_printf(writer->out, "%*s- ", (int)(2 * writer->depth), "");
    writer->indents[writer->depth++] = indent;
}

static void add_line(struct writer *writer, const char *line)
{
    bool is_heading = *line == MARK_HEADING;
    size_t length = strcspn(line += is_heading, "\n");

    read_marked(writer, line, length);

    size_t indent = strspn(tw_buffer_string(&writer->text), " ");
    if (indent == writer->text.length)
        return;
    if (indent > 0)
        start_item(writer, indent);
    else
        start_part(writer);
    tw_buffer_add_string(writer->out, is_heading ? "### " : "");
    add_inline(writer, line, length, false);
    tw_buffer_add_char(writer->out, '\n');
}

void tw_layout_markdown(struct tw_buffer *out, const char *marked)
{
    struct writer writer = {.out = out};

    for (const char *line = marked, *next; *line; line = next) {
        next = next_line(line);
        if (*line == MARK_TABLE)
            next = add_table(&writer, line + 1);
        else if (*line == MARK_BLOCK)
            next = add_block(&writer, next);
        else if (*line != MARK_CLOSE)
            add_line(&writer, line);
    }
    tw_buffer_finish(&writer.text);
    tw_buffer_finish(&writer.looks);
}
