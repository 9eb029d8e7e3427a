#include "text/line/perf_line.h"

#include "text/line/line_header.h"

#define MAX_TASK_START 32

/* perf writes -1 for a task that it does not know. */
static bool pid_take(struct span *text, int32_t *pid)
{
    *pid = -1;
    return span_take(text, "-1") || span_take_int(text, pid);
}

/* Takes "77 [001] 511.900100:". The task may be "77/90", and the CPU may be left out. */
static bool columns_take(struct span *text, struct trace_header *header)
{
    *header = TRACE_HEADER_UNKNOWN;
    if (!pid_take(text, &header->pid))
        return false;
    if (span_take(text, "/")) {
        header->tgid = header->pid;
        if (!pid_take(text, &header->pid))
            return false;
    }
    if (!span_take_spaces(text))
        return false;
    if (span_take(text, "[") && !(span_take_int(text, &header->cpu) && span_take(text, "]")))
        return false;
    span_take_spaces(text);
    return time_take(text, header) && header->clock == TRACE_CLOCK_NS && span_take(text, ":") &&
           span_take_spaces(text);
}

/* Takes the period, if there is one, and the system in "sched:sched_switch:". */
static bool system_take(struct span *text, struct trace_header *header)
{
    struct span rest = *text;
    uint64_t period;
    bool has_period = span_take_number(&rest, 10, &period) && span_take_spaces(&rest);

    if (has_period)
        *text = rest;
    rest = *text;
    struct span system = symbol_take(&rest);
    struct span name = span_take(&rest, ":") ? symbol_take(&rest) : span_of(rest.at, 0);

    /* "cycles:ppp:" is a sample with its modifiers, and no tracepoint. */
    while (span_starts_any(name, "ukhpPGHISD"))
        name.at++;
    if (span_empty(system) || span_empty(name) || !span_starts(rest, ":"))
        return has_period || span_starts(*text, "PERF_RECORD_");
    header->system = system;
    text->at = system.end + 1;
    return true;
}

bool perf_line_parse(struct span line, struct trace_header *header, struct span *body)
{
    span_take_spaces(&line);
    for (size_t at = 0; at < MAX_TASK_START && at < span_length(line); at++) {
        *body = (struct span){line.at + at, line.end};
        if ((at == 0 || line.at[at - 1] == ' ') && columns_take(body, header) &&
            system_take(body, header)) {
            struct span comm = span_trim(span_of(line.at, at));

            /* For a name that it does not know, it writes a colon and the pid. */
            if (!span_empty(comm) && !span_starts(comm, ":"))
                header->comm = comm;
            return !span_starts(comm, "# ");
        }
    }
    return false;
}

bool perf_line_is_frame(struct span line)
{
    uint64_t address;

    if (!span_starts_any(line, " \t"))
        return false;
    line = span_trim(line);
    return span_take_number(&line, 16, &address) && (span_empty(line) || span_starts(line, " "));
}
