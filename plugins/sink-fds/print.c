#include "print.h"

#include <inttypes.h>

#include "common/text.h"

static const struct {
    const char *key, *words;
} excuses[EXCUSE_COUNT] = {
    [EXCUSE_OUTSIDE] = {"outside", "from outside the trace"},
    [EXCUSE_JOBSERVER] = {"jobserver", "of make's jobserver"},
    [EXCUSE_NAMED] = {"named", "named in an argument"},
};

static void print_leak(struct report *report, const struct leak *leak)
{
    buffer_add_string(&report->out, "  ");
    report_style(report, STYLE_WARNING);
    if (leak->path[leak->path_length])
        text_escape(&report->out, leak->path, leak->path_length);
    else
        report_text(report, leak->fd.path);
    report_style(report, STYLE_PLAIN);
    report_say(report, STYLE_PLAIN, "\n    as fd %" PRId32, leak->fd.fd);
    if (leak->fd.flags >= 0)
        report_say(report, STYLE_PLAIN, " (%s)", describe_open_flags(leak->fd.flags).text);
    report_say(report, STYLE_PLAIN, ", first from ");
    report_exec(report, leak->by);
    report_say(report, STYLE_PLAIN, " to ");
    report_exec(report, leak->to);
    report_say(report, STYLE_PLAIN, "\n    inherited by ");
    report_count(report, leak->execs, "exec");
    for (uint32_t i = 0; i < leak->program_count; i++) {
        buffer_add_string(&report->out, i ? ", " : ": ");
        report_text(report, leak->programs[i]);
    }
    buffer_add_string(&report->out, leak->more_programs ? ", ...\n" : "\n");
}

/* Returns the place after the group that starts at `first`. */
static uint32_t print_group(struct report *report, const struct leaks *leaks, uint32_t first)
{
    const struct leak *group = &leaks->list.items[first];
    uint32_t count = 1;

    while (first + count < leaks->list.count && group[count].group == group->group)
        count++;
    if (first > 0)
        buffer_add_char(&report->out, '\n');
    report_style(report, STYLE_STRONG);
    report_text(report, exec_tree_node(&report->tree, group->by)->program);
    report_style(report, STYLE_PLAIN);
    report_say(report, STYLE_PLAIN, " passed on ");
    report_count(report, count, "file");
    buffer_add_char(&report->out, '\n');
    for (uint32_t i = 0; i < report_limit(report, count); i++)
        print_leak(report, &group[i]);
    report_more(report, 2, count);
    return first + count;
}

static void print_holders(struct report *report, const char *title, const struct holder *holders,
                          uint32_t count)
{
    if (count > 0)
        report_say(report, STYLE_STRONG, "\n%s\n", title);
    for (uint32_t i = 0; i < report_limit(report, count); i++) {
        const struct exec_process *process = &report->tree.processes.items[holders[i].process];

        report_say(report, STYLE_PLAIN, "  pid %" PRId32 " (%s", process->pid,
                   process->running == process->inherited ? "a fork of " : "");
        report_exec(report, process->running);
        report_say(report, STYLE_PLAIN, "): fd %" PRId32 ", ", holders[i].fd.fd);
        report_text(report, holders[i].fd.path);
        if (!holders[i].confirmed)
            report_say(report, STYLE_FAINT, " (unless closed since the exec)");
        buffer_add_char(&report->out, '\n');
    }
    report_more(report, 2, count);
}

void leaks_print_text(struct report *report, const struct leaks *leaks)
{
    bool any = false;

    if (leaks->list.count == 0)
        report_say(report, STYLE_PLAIN, "No descriptor leaked.\n");
    for (uint32_t i = 0; i < leaks->list.count;)
        i = print_group(report, leaks, i);
    print_holders(report, "Still held after the command ended", leaks->holders.items,
                  leaks->holders.count);
    print_holders(report, "Keeping the command's output open, so that its reader waits",
                  leaks->output_holders.items, leaks->output_holders.count);
    for (int i = 0; i < EXCUSE_COUNT; i++) {
        if (leaks->excused[i] == 0)
            continue;
        report_say(report, STYLE_FAINT, "%s%" PRIu32 " %s",
                   any ? ", " : "\nLeft out: ", leaks->excused[i], excuses[i].words);
        any = true;
    }
    buffer_add_string(&report->out, any ? ".\n" : "");
}

static void write_leak(struct report *report, const struct leak *leak)
{
    struct buffer *out = &report->out;

    json_write_open(out, NULL, '{');
    report_json_text(report, "path", leak->fd.path);
    json_write_int(out, "fd", leak->fd.fd);
    if (leak->fd.flags >= 0)
        json_write_int(out, "flags", leak->fd.flags);
    report_json_exec(report, "by", leak->by);
    report_json_exec(report, "to", leak->to);
    json_write_uint(out, "execs", leak->execs);
    json_write_open(out, "first_programs", '[');
    for (uint32_t i = 0; i < leak->program_count; i++)
        report_json_text(report, NULL, leak->programs[i]);
    buffer_add_string(out, "]}");
}

static void write_holders(struct report *report, const char *key, const struct holder *holders,
                          uint32_t count)
{
    struct buffer *out = &report->out;

    json_write_open(out, key, '[');
    for (uint32_t i = 0; i < report_limit(report, count); i++) {
        const struct exec_process *process = &report->tree.processes.items[holders[i].process];

        json_write_open(out, NULL, '{');
        json_write_int(out, "pid", process->pid);
        report_json_exec(report, "exec", process->running);
        json_write_int(out, "fd", holders[i].fd.fd);
        report_json_text(report, "path", holders[i].fd.path);
        json_write_bool(out, "confirmed", holders[i].confirmed);
        json_write_close(out, '}');
    }
    json_write_close(out, ']');
}

void leaks_print_json(struct report *report, const struct leaks *leaks)
{
    struct buffer *out = &report->out;

    json_write_open(out, "leaks", '[');
    for (uint32_t i = 0; i < report_limit(report, leaks->list.count); i++)
        write_leak(report, &leaks->list.items[i]);
    json_write_close(out, ']');
    write_holders(report, "holders", leaks->holders.items, leaks->holders.count);
    write_holders(report, "output_holders", leaks->output_holders.items,
                  leaks->output_holders.count);
    json_write_open(out, "left_out", '{');
    for (int i = 0; i < EXCUSE_COUNT; i++)
        json_write_uint(out, excuses[i].key, leaks->excused[i]);
    json_write_close(out, '}');
}
