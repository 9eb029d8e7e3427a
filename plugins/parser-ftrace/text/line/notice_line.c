#include "text/line/notice_line.h"

static bool count_take(struct span *text, uint64_t *count)
{
    return span_take_number(text, 10, count) && *count <= INT64_MAX;
}

/* The lines of a latency tracer's banner that say where its delay was. */
static bool place_parse(struct span line, struct notice_line *notice)
{
    if (!span_take(&line, "#"))
        return false;
    span_take_blanks(&line);
    if (span_take(&line, "=> started at: ")) {
        notice->kind = NOTICE_START;
        notice->name = line;
        return true;
    }
    if (!span_take(&line, "| task: ") || !span_find(line, " (uid:"))
        return false;
    line.end = span_find(line, " (uid:");

    struct span pid = span_last_word(line);
    notice->kind = NOTICE_TASK;
    notice->name = (struct span){line.at, pid.at};
    return span_take_suffix(&notice->name, "-") && span_take_int(&pid, &notice->pid);
}

static bool banner_parse(struct span line, struct notice_line *notice)
{
    const char *counts;

    if (span_take(&line, "# tracer: ")) {
        notice->kind = NOTICE_TRACER;
        notice->name = span_take_word(&line);
        return span_empty(line);
    }
    if (span_starts(line, "# ") && span_find(line, " _-") && (counts = span_find(line, "-=> "))) {
        notice->kind = NOTICE_COLUMN;
        notice->name = (struct span){counts + strlen("-=> "), line.end};
        return true;
    }
    notice->kind = NOTICE_ENTRIES;
    if (span_take(&line, "# latency: ") && (counts = span_find(line, ", #"))) {
        span_take_number(&line, 10, &notice->latency_us);
        line.at = counts + strlen(", #");
    } else if (!span_take(&line, "# entries-in-buffer/entries-written: ")) {
        return false;
    }
    if (!count_take(&line, &notice->kept) || !span_take(&line, "/") ||
        !count_take(&line, &notice->written))
        return false;
    if (span_take(&line, ", CPU#"))
        span_take_int(&line, &notice->cpu);
    return true;
}

/* The kernel writes "[LOST 3 EVENTS]" and trace-cmd "[3 EVENTS DROPPED]", or either uncounted. */
static bool loss_parse(struct span line, struct notice_line *notice)
{
    const char *cpu = span_ends(line, "]") ? span_find(line, "CPU:") : NULL;
    uint64_t count;

    if (!cpu || (cpu > line.at && !span_ends(span_trim((struct span){line.at, cpu}), ":")))
        return false;
    line.at = cpu + strlen("CPU:");
    if (!span_take_int(&line, &notice->cpu) || !span_take(&line, " ["))
        return false;
    span_take(&line, "LOST ");
    notice->kind = NOTICE_LOST;
    notice->lost = count_take(&line, &count) ? (int64_t)count : -1;
    span_take_spaces(&line);
    return span_is(line, "EVENTS]") || span_is(line, "EVENTS DROPPED]");
}

static bool is_numbered(struct span line, const char *before, const char *after)
{
    int32_t number;

    return span_take(&line, before) && span_take_int(&line, &number) && span_is(line, after);
}

bool notice_line_parse(struct span line, struct notice_line *notice)
{
    struct span rest = line = span_trim(line);

    *notice = (struct notice_line){.cpu = -1, .lost = -1};
    if (banner_parse(line, notice) || place_parse(line, notice) || loss_parse(line, notice))
        return true;
    notice->kind = NOTICE_CPU_START;
    if (span_take(&rest, "##### CPU ") && span_take_int(&rest, &notice->cpu) &&
        span_is(rest, " buffer started ####"))
        return true;
    notice->kind = NOTICE_REPORT;
    if (is_numbered(line, "cpus=", "") || is_numbered(line, "version = ", "") ||
        is_numbered(line, "CPU ", " is empty"))
        return true;
    notice->kind = span_starts(line, "-") ? NOTICE_DUMP_RULE : NOTICE_DUMP;
    if (span_is(line, "---------------------------------") ||
        (span_starts(line, "Dumping ftrace ") && span_ends(line, ":")))
        return true;
    notice->kind = NOTICE_OTHER;
    return is_numbered(line, "(Overruns: ", ")") || span_is(line, "(ftrace buffer empty)") ||
           span_is(line, "------------------------------------------");
}
