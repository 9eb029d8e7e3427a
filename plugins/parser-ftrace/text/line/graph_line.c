#include "text/line/graph_line.h"

#include "text/line/line_header.h"

/* The task column holds a comm cut to 7 bytes, a pid, and the padding that centres them. */
#define MAX_TASK_COLUMN 24

static bool bar_take(struct span *text)
{
    span_take_spaces(text);
    if (!span_take(text, "|"))
        return false;
    span_take(text, " ");
    return true;
}

/* The take functions here leave the text alone if their column is not next. */
static void time_column_take(struct span *text, struct trace_header *header)
{
    struct trace_header timed = *header;
    struct span rest = *text;

    span_take_spaces(&rest);
    if (time_take(&rest, &timed) && span_starts(rest, " |  ") && bar_take(&rest)) {
        if (header->clock == TRACE_CLOCK_NONE)
            *header = timed;
        *text = rest;
        span_take(text, " ");
    }
}

static void cpu_column_take(struct span *text, struct trace_header *header)
{
    struct span rest = *text;
    int32_t cpu;

    span_take_spaces(&rest);
    if (span_take_int(&rest, &cpu) && span_take(&rest, ") ")) {
        header->cpu = cpu;
        *text = rest;
    }
}

static bool task_parse(struct span task, struct trace_header *header)
{
    struct span pid = span_last_word(task = span_trim(task));
    int32_t number;

    task.end = pid.at;
    if (!span_take_suffix(&task, "-") || !span_take_int(&pid, &number) || !span_empty(pid))
        return false;
    header->pid = number;
    header_set_comm(header, task);
    return true;
}

static void task_column_take(struct span *text, struct trace_header *header)
{
    size_t length = span_length(*text) < MAX_TASK_COLUMN ? span_length(*text) : MAX_TASK_COLUMN;
    const char *bar = span_find(span_of(text->at, length), " | ");
    struct span task = span_trim((struct span){text->at, bar ? bar : text->at});

    if (bar && !span_starts(task, "/*") && task_parse(task, header))
        text->at = bar + 3;
}

static void flags_column_take(struct span *text, struct trace_header *header)
{
    struct span rest = *text;
    struct span flags;

    span_take_spaces(&rest);
    flags = flags_take(&rest);
    if (!span_empty(flags) && bar_take(&rest)) {
        header->flags = flags;
        *text = rest;
    }
}

static void duration_column_take(struct span *text, struct graph_line *parsed)
{
    struct span rest = *text;
    uint64_t duration;
    bool timed;

    span_take_spaces(&rest);
    if (!span_empty(rest) && *rest.at && strchr("+!#*@$", *rest.at))
        rest.at++;
    span_take_spaces(&rest);
    timed = !span_starts(rest, "|");
    if (timed && !(fixed_point_take(&rest, 3, &duration) && span_take(&rest, " us")))
        return;
    if (!bar_take(&rest))
        return;
    span_take(&rest, " ");
    parsed->duration_ns = timed ? (int64_t)duration : -1;
    *text = rest;
}

/* What may follow a call: a comment with the function's name, its caller or its result. */
static bool remark_parse(struct span text, struct graph_line *parsed)
{
    const char *equals;

    text = span_trim(text);
    if (span_empty(text))
        return true;
    if (!span_take(&text, "/*") || !span_take_suffix(&text, "*/"))
        return false;
    equals = span_find(text, "=");
    if (equals) {
        parsed->result = span_trim((struct span){equals + 1, text.end});
        text.end = equals;
        span_take_suffix(&text, " ret");
    }
    if (parsed->kind == GRAPH_EXIT)
        parsed->text = span_trim(text);
    return true;
}

static bool call_parse(struct span text, struct graph_line *parsed)
{
    const char *open = span_find(text, "(");
    const char *leaf = span_find(text, ");");
    const char *close = leaf ? leaf : span_find(text, ") {");

    if (!open || !close || close < open || !is_word(*text.at))
        return false;
    parsed->kind = leaf ? GRAPH_LEAF : GRAPH_ENTRY;
    parsed->text = (struct span){text.at, open};
    parsed->arguments = (struct span){open + 1, close};
    return remark_parse((struct span){close + (leaf ? 2 : 3), text.end}, parsed);
}

bool graph_line_parse_call(struct span text, struct graph_line *parsed)
{
    parsed->duration_ns = -1;
    parsed->text = parsed->arguments = parsed->result = span_of(text.at, 0);
    duration_column_take(&text, parsed);
    parsed->depth = (int32_t)(span_take_spaces(&text) / 2);

    if (span_starts(text, "==========>") || span_starts(text, "<==========")) {
        parsed->kind = GRAPH_ARROW;
        return true;
    }
    if (span_take(&text, "/* ")) {
        parsed->kind = GRAPH_COMMENT;
        parsed->text = text;
        return true;
    }
    if (span_take(&text, "}")) {
        parsed->kind = GRAPH_EXIT;
        return remark_parse(text, parsed);
    }
    return call_parse(text, parsed);
}

bool graph_line_parse(struct span line, struct graph_line *parsed)
{
    struct trace_header *header = &parsed->header;
    struct trace_header previous;
    const char *arrow;

    *header = TRACE_HEADER_UNKNOWN;
    time_column_take(&line, header); /* absolute */
    time_column_take(&line, header); /* relative */
    cpu_column_take(&line, header);

    arrow = span_length(line) < 2 * MAX_TASK_COLUMN ? span_find(line, " => ") : NULL;
    if (arrow && task_parse((struct span){line.at, arrow}, &previous) &&
        task_parse((struct span){arrow + 4, line.end}, header)) {
        parsed->kind = GRAPH_SWITCH;
        return true;
    }
    task_column_take(&line, header);
    flags_column_take(&line, header);
    return graph_line_parse_call(line, parsed);
}
