#include "text/line/line_header.h"

#define LATENCY_COMM_WIDTH 8

/* systrace puts a whole process name in the comm's place, and trace-cmd an instance before it. */
#define MAX_COMM_END 160

bool fixed_point_take(struct span *text, int places, uint64_t *value)
{
    static const uint32_t powers[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    uint64_t unit = powers[places];
    uint64_t fraction = 0;
    const char *at;

    if (!span_take_number(text, 10, value))
        return false;
    if (span_take(text, ".") && (span_empty(*text) || !is_digit(*text->at)))
        return false;
    for (at = text->at; places > 0 && at < text->end && is_digit(*at); places--)
        fraction = fraction * 10 + (unsigned)(*at++ - '0');
    text->at = at;
    fraction *= powers[places];
    return !__builtin_mul_overflow(*value, unit, value) &&
           !__builtin_add_overflow(*value, fraction, value) && *value <= INT64_MAX;
}

bool time_take(struct span *text, struct trace_header *header)
{
    struct span rest = *text;

    while (!span_empty(rest) && is_digit(*rest.at))
        rest.at++;
    header->clock = TRACE_CLOCK_NS;
    if (span_starts(rest, "."))
        return fixed_point_take(text, 9, &header->time);
    if (span_starts(rest, "us") || span_starts(rest, " us")) {
        if (!fixed_point_take(text, 3, &header->time))
            return false;
        span_take_spaces(text);
        return span_take(text, "us");
    }
    header->clock = TRACE_CLOCK_TICKS;
    return span_take_number(text, 10, &header->time);
}

struct span flags_take(struct span *text)
{
    struct span flags = span_of(text->at, 0);

    if (span_empty(*text) || is_digit(*text->at))
        return flags;
    while (flags.end < text->end && (*flags.end == '.' || is_word(*flags.end)))
        flags.end++;
    if (span_length(flags) < 3 || span_length(flags) > 8)
        flags.end = flags.at;
    text->at = flags.end;
    return flags;
}

struct span symbol_take(struct span *text)
{
    struct span symbol = span_of(text->at, 0);
    uint64_t address;

    while (symbol.end < text->end &&
           (is_word(*symbol.end) || span_starts_any((struct span){symbol.end, text->end}, ".+/-$")))
        symbol.end++;
    struct span rest = {symbol.end, text->end};

    if (span_take(&rest, " [") && !span_empty(span_take_word(&rest)) && span_take(&rest, "]"))
        symbol.end = rest.at;
    rest.at = symbol.end;
    if (span_take(&rest, " <") && span_take_number(&rest, 16, &address) && span_take(&rest, ">"))
        symbol.end = rest.at;
    text->at = symbol.end;
    return symbol;
}

void header_set_comm(struct trace_header *header, struct span comm)
{
    span_take_spaces(&comm);
    header->comm = span_is(comm, "<...>") ? (struct span){0} : comm;
}

/* Takes "(  611)", or "(-----)" for a tgid that is unknown. */
static bool tgid_take(struct span *text, struct trace_header *header)
{
    if (!span_take(text, "("))
        return true;
    span_take_spaces(text);
    if (!span_take_int(text, &header->tgid)) {
        while (span_take(text, "-"))
            ;
    }
    if (!span_take(text, ")"))
        return false;
    span_take_spaces(text);
    return true;
}

/* Takes "[001] d..2." or "[001]", or latency-format's "1d..2.". */
static bool cpu_take(struct span *text, struct trace_header *header, bool *is_latency)
{
    struct span flags;

    *is_latency = !span_take(text, "[");
    if (!span_take_int(text, &header->cpu) || (!*is_latency && !span_take(text, "]")))
        return false;
    if (!*is_latency)
        span_take_spaces(text);
    flags = flags_take(text);
    if (!span_empty(flags))
        header->flags = flags;
    return !*is_latency || !span_empty(flags);
}

/* trace-cmd writes "instance: " before the comm's own padding. */
static bool instance_parse(struct span prefix, struct trace_header *header)
{
    if (!span_take_suffix(&prefix, ":") || span_find(prefix, " ") || span_find(prefix, ":") ||
        span_find(prefix, "/"))
        return false;
    header->instance = prefix;
    return true;
}

/* What is wider than the column is an instance, some log's prefix, or a long name from systrace. */
static void header_set_task(struct trace_header *header, struct span task, size_t width)
{
    span_take_spaces(&task);
    if (span_length(task) > width) {
        struct span prefix = {task.at, task.end - width};
        bool is_padded = span_find(span_of(prefix.end - 1, 3), "  ");

        if (span_ends(prefix, " ") && instance_parse(span_trim(prefix), header)) {
            task.at = prefix.end;
        } else {
            header->has_odd_task = span_find(task, " ");
            if (is_padded || (header->has_odd_task && width == LATENCY_COMM_WIDTH))
                task.at = prefix.end;
        }
    }
    header_set_comm(header, task);
}

bool line_header_parse_at(struct span line, size_t dash, struct trace_header *header,
                          struct span *body)
{
    struct span text;
    bool is_latency;

    if (dash >= span_length(line) || line.at[dash] != '-')
        return false;
    text = (struct span){line.at + dash + 1, line.end};
    *header = TRACE_HEADER_UNKNOWN;
    if (!span_take_int(&text, &header->pid) || !span_take_spaces(&text) ||
        !tgid_take(&text, header) || !cpu_take(&text, header, &is_latency))
        return false;
    span_take_spaces(&text);
    if (!time_take(&text, header))
        return false;
    if (is_latency && !span_empty(text) && *text.at != ':')
        text.at++; /* a mark for how long it is until the next event */
    if (!span_take(&text, ":"))
        return false;
    span_take_blanks(&text);
    header_set_task(header, span_of(line.at, dash), is_latency ? LATENCY_COMM_WIDTH : COMM_WIDTH);
    *body = text;
    return true;
}

bool line_header_parse(struct span line, struct trace_header *header, struct span *body)
{
    size_t limit = span_length(line) < MAX_COMM_END ? span_length(line) : MAX_COMM_END;

    if (span_starts(line, "# "))
        return false;
    /* The kernel's own column comes first, since a comm can look like a whole header. */
    if (line_header_parse_at(line, COMM_WIDTH, header, body))
        return true;
    for (size_t dash = 0; dash < limit; dash++) {
        if (line.at[dash] == '-' && line_header_parse_at(line, dash, header, body))
            return true;
    }
    return false;
}
