#include "text/event/tracer_line.h"

#include <tracewire/sdk/base/array.h>

#define MAX_VALUES 10

/*
 * In a pattern, a space stands for any spaces, and the text may end or go on at the next ? if what
 * follows a ? is not there. Each % takes a value for the next key:
 *   %d  a number       %x  one in hexadecimal      %s  a word that stands for the field's number
 *   %w  a word         %b  bytes in hexadecimal    %u  text that is no field, up to a space
 *   %r  text that is no field, up to the end
 */
static const struct tracer_line {
    const char *name;
    const char *pattern;
    const char *keys[MAX_VALUES];
} lines[] = {
    {"wakeup",
     "%d: %d:%s + [%d] %d: %d:%s %r",
     {"prev_pid", "prev_prio", "prev_state", "next_cpu", "next_pid", "next_prio", "next_state",
      "next_comm"}},
    {"context_switch",
     "%d: %d:%s ==> [%d] %d: %d:%s %r",
     {"prev_pid", "prev_prio", "prev_state", "next_cpu", "next_pid", "next_prio", "next_state",
      "next_comm"}},
    {"hwlat",
     "#%d inner/outer(us): %d/ %d ts:%d.%d? count:%d? nmi-total:%d? nmi-count:%d",
     {"seqnum", "duration", "outer_duration", "tv_sec", "tv_nsec", "count", "nmi_total_ts",
      "nmi_count"}},
    {"timerlat", "#%d context %s timer_latency %d ns", {"seqnum", "context", "timer_latency"}},
    {"osnoise",
     "%d %d %u %d %d %d %d %d %d",
     {"runtime", "noise", "available", "max_sample", "hw_count", "nmi_count", "irq_count",
      "softirq_count", "thread_count"}},
    {"raw_data", "# %x buf:%b", {"id", "buf"}},
    {"branch", "[ %s ] %w:%w:%d", {"correct", "func", "file", "line"}},
};

struct match {
    size_t count;
    struct value {
        const char *key;
        char letter;
        struct span text;
        uint64_t number;
    } values[MAX_VALUES];
};

static bool value_take(struct span *text, struct value *value)
{
    bool is_taken = true;
    uint64_t byte;

    value->text.at = text->at;
    if (value->letter == 'd' || value->letter == 'x') {
        is_taken = span_take_number(text, value->letter == 'd' ? 10 : 16, &value->number);
    } else if (value->letter == 'b') {
        while (is_taken && span_take(text, " "))
            is_taken = span_take_number(text, 16, &byte) && byte <= UINT8_MAX;
    } else if (value->letter == 'r') {
        text->at = text->end;
    } else {
        while (!span_empty(*text) && !span_starts_any(*text, " :"))
            text->at++;
        is_taken = text->at > value->text.at;
    }
    value->text.end = text->at;
    return is_taken;
}

/* Takes what the pattern has up to its next ?, whose keys start at `key`. */
static bool part_take(struct span *text, const char *pattern, const char *const *key,
                      struct match *match)
{
    for (; *pattern && *pattern != '?'; pattern++) {
        if (*pattern == ' ') {
            span_take_spaces(text);
        } else if (*pattern == '%') {
            match->values[match->count] = (struct value){.key = *key++, .letter = *++pattern};
            if (!value_take(text, &match->values[match->count++]))
                return false;
        } else if (!span_take(text, (char[]){*pattern, '\0'})) {
            return false;
        }
    }
    return true;
}

static bool line_matches(const struct tracer_line *line, struct span text, struct match *match)
{
    match->count = 0;
    if (!part_take(&text, line->pattern, line->keys, match))
        return false;
    const char *const *key = line->keys + match->count;

    /* Each of the further parts has one value. */
    for (const char *part = line->pattern; (part = strchr(part + 1, '?')); key++) {
        struct span rest = text;
        size_t count = match->count;

        if (part_take(&rest, part + 1, key, match))
            text = rest;
        else
            match->count = count;
    }
    return span_empty(text);
}

static const struct tracer_line *line_find(struct span text, struct match *match)
{
    for (size_t i = 0; i < TW_COUNT_OF(lines); i++) {
        if (line_matches(&lines[i], span_trim(text), match))
            return &lines[i];
    }
    return NULL;
}

const char *tracer_line_name(struct span text)
{
    struct match match;
    const struct tracer_line *line = line_find(text, &match);

    return line ? line->name : NULL;
}

void tracer_line_add(struct tracer_event *event, struct span text)
{
    struct match match;

    if (!line_find(text, &match))
        return;
    for (const struct value *value = match.values; value < match.values + match.count; value++) {
        if (value->letter == 'd' || value->letter == 'x')
            tracer_event_add_uint(event, value->key, value->number);
        else if (value->letter == 'b')
            tracer_event_add_bytes(event, value->key, value->text);
        else if (value->letter == 's')
            tracer_event_add_symbolic(event, value->key, value->text);
        else if (value->letter == 'w')
            tracer_event_add_text(event, value->key, value->text);
        else
            tracer_event_add_unknown(event, value->key, value->text);
    }
}
