#include "text/line/pasted.h"

#define TAB_WIDTH      8
#define NO_BREAK_SPACE "\xc2\xa0"

/* The longest head that syslog writes: a date, a host's name and "kernel: ". */
#define MAX_LOG_HEAD 128

/* Takes text of that shape, where 9 stands for a run of digits and a space for any spaces. */
static bool shape_take(struct span *line, const char *shape)
{
    struct span rest = *line;
    uint64_t number;

    for (; *shape; shape++) {
        if (*shape == ' ')
            span_take_spaces(&rest);
        else if (*shape == '9' ? !span_take_number(&rest, 10, &number)
                               : !span_take(&rest, (char[]){*shape, '\0'}))
            return false;
    }
    *line = rest;
    return true;
}

/* "12:" or "trace.txt:12:" */
static void grep_head_take(struct span *line)
{
    struct span rest = *line;

    while (!span_empty(span_take_word(&rest)) || span_take(&rest, ".") || span_take(&rest, "/") ||
           span_take(&rest, "-"))
        ;
    bool has_file = rest.at > line->at && !is_digit(*line->at);

    if (!has_file)
        rest = *line;
    /* A time of day starts like a line's number. */
    if (shape_take(&rest, has_file ? ":9:" : "9:") &&
        (has_file || !span_starts_any(rest, "0123456789")))
        *line = rest;
}

/* "Dec 25 16:49:28 host kernel: ", with any other form of date too. */
static void syslog_head_take(struct span *line)
{
    size_t length = span_length(*line) < MAX_LOG_HEAD ? span_length(*line) : MAX_LOG_HEAD;
    struct span head = {line->at, span_find(span_of(line->at, length), " kernel:")};

    /* No date or host has a colon and a space, as an event's header does. */
    if (head.end && !span_find(head, ": ") && span_find(head, span_starts(head, "[") ? "]" : ":")) {
        line->at = head.end + strlen(" kernel:");
        span_take(line, " ");
    }
}

/* "<4>[  212.400030][ T77] ", or the time as dmesg -T, -d and --time-format=iso give it. */
static void printk_head_take(struct span *line)
{
    struct span rest = *line;

    shape_take(&rest, "<9>");
    span_take_spaces(&rest);
    struct span dated = rest;
    bool has_day = span_take(&dated, "[") && span_length(span_take_word(&dated)) == 3 &&
                   span_take(&dated, " ") && span_length(span_take_word(&dated)) == 3;

    if (has_day && shape_take(&dated, " 9 9:9:9 9]"))
        rest = dated;
    else if (!shape_take(&rest, "[ 9.9]") && !shape_take(&rest, "[ 9.9 < 9.9>]") &&
             !shape_take(&rest, "[ +9.9]") && !shape_take(&rest, "9-9-9T9:9:9,9+9:9") &&
             !shape_take(&rest, "9-9-9T9:9:9,9-9:9"))
        return;
    if (!shape_take(&rest, "[ T9]"))
        shape_take(&rest, "[ C9]");
    if (span_take(&rest, " ") || span_empty(rest))
        *line = rest;
}

unsigned pasted_take_prefix(struct span *line, unsigned max_quotes)
{
    unsigned quotes = 0;

    for (; quotes < max_quotes && span_take(line, ">"); quotes++)
        span_take(line, " ");
    grep_head_take(line);
    if (shape_take(line, "9-9-9T9:9:9.9Z"))
        span_take(line, " ");
    syslog_head_take(line);
    printk_head_take(line);
    return quotes;
}

/* The colon after the time ends the columns. A line of function_graph has none, and is all columns.
 */
static const char *columns_end(struct span line)
{
    for (const char *at = line.at + 1; at + 1 < line.end; at++) {
        if (*at == ':' && is_blank(at[1]) && (is_digit(at[-1]) || strchr(" +!#*@$", at[-1])))
            return at;
    }
    return line.end;
}

struct span pasted_restore_spaces(struct span line, struct tw_buffer *copy)
{
    if (!span_find(line, "\t") && !span_find(line, NO_BREAK_SPACE))
        return line;
    struct span columns = {line.at, columns_end(line)};
    bool has_no_break = span_find(columns, NO_BREAK_SPACE);

    tw_buffer_clear(copy);
    for (struct span rest = line; !span_empty(rest);) {
        if (has_no_break && span_take(&rest, NO_BREAK_SPACE))
            tw_buffer_add_char(copy, ' ');
        else if (rest.at < columns.end && span_take(&rest, "\t"))
            tw_buffer_add_repeated(copy, ' ', TAB_WIDTH - copy->length % TAB_WIDTH);
        else
            tw_buffer_add_char(copy, *rest.at++);
    }
    return copy->failed ? line : span_of(copy->data, copy->length);
}
