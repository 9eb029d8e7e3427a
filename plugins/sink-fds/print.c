#include "print.h"

#include <inttypes.h>

static const struct {
    const char *key, *words;
} exemptions[EXEMPTION_COUNT] = {
    [EXEMPTION_OUTSIDE] = {"outside", "from outside the trace"},
    [EXEMPTION_JOBSERVER] = {"jobserver", "of make's jobserver"},
    [EXEMPTION_NAMED] = {"named", "named in an argument"},
};

static void print_leak(struct tw_report *report, const struct leak *leak)
{
    tw_buffer_add_string(&report->out, "  ");
    tw_report_style(report, TW_STYLE_WARNING);
    if (leak->path[leak->path_length])
        tw_report_traced(report, leak->path, leak->path_length);
    else
        tw_report_text(report, leak->fd.path);
    tw_report_style(report, TW_STYLE_PLAIN);
    tw_report_say(report, TW_STYLE_PLAIN, "\n    as fd %" PRId32, leak->fd.fd);
    if (leak->fd.flags >= 0)
        tw_report_say(report, TW_STYLE_PLAIN, " (%s)", tw_describe_open_flags(leak->fd.flags).text);
    tw_report_say(report, TW_STYLE_PLAIN, ", first from ");
    tw_report_exec(report, leak->by);
    tw_report_say(report, TW_STYLE_PLAIN, " to ");
    tw_report_exec(report, leak->to);
    tw_report_say(report, TW_STYLE_PLAIN, "\n    inherited by ");
    tw_report_count(report, leak->execs, "exec");
    for (uint32_t i = 0; i < leak->program_count; i++) {
        tw_buffer_add_string(&report->out, i ? ", " : ": ");
        tw_report_text(report, leak->programs[i]);
    }
    tw_buffer_add_string(&report->out, leak->more_programs ? ", ...\n" : "\n");
}

/* Returns the place after the group that starts at `first`. */
static uint32_t print_group(struct tw_report *report, const struct leaks *leaks, uint32_t first)
{
    const struct leak *group = &leaks->list.items[first];
    uint32_t count = 1;

    while (first + count < leaks->list.count && group[count].group == group->group)
        count++;
    if (report->out.length > 0)
        tw_buffer_add_char(&report->out, '\n');
    tw_report_style(report, TW_STYLE_STRONG);
    tw_report_text(report, tw_exec_tree_node(&report->tree, group->by)->program);
    tw_report_style(report, TW_STYLE_PLAIN);
    tw_report_say(report, TW_STYLE_PLAIN, " passed on ");
    tw_report_count(report, count, "file");
    tw_buffer_add_char(&report->out, '\n');
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++)
        print_leak(report, &group[i]);
    tw_report_more(report, 2, count);
    return first + count;
}

static void print_holders(struct tw_report *report, const char *title, const struct holder *holders,
                          uint32_t count)
{
    if (count > 0)
        tw_report_heading(report, "%s", title);
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++) {
        const struct tw_exec_process *process = &report->tree.processes.items[holders[i].process];

        tw_report_say(report, TW_STYLE_PLAIN, "  pid %" PRId32 " (%s", process->pid,
                      process->running == process->inherited ? "a fork of " : "");
        tw_report_exec(report, process->running);
        tw_report_say(report, TW_STYLE_PLAIN, "): fd %" PRId32 ", ", holders[i].fd.fd);
        tw_report_text(report, holders[i].fd.path);
        if (!holders[i].confirmed)
            tw_report_say(report, TW_STYLE_FAINT, " (unless closed since the exec)");
        tw_buffer_add_char(&report->out, '\n');
    }
    tw_report_more(report, 2, count);
}

void leaks_print_verdict(struct tw_report *report, enum tw_verdict verdict, uint32_t fresh,
                         uint32_t known)
{
    if (verdict == TW_VERDICT_FAIL) {
        tw_report_count(report, fresh, "file");
        tw_report_say(report, TW_STYLE_PLAIN, " leaked.\n");
    } else if (verdict == TW_VERDICT_PASS) {
        tw_report_say(report, TW_STYLE_PLAIN, "no %sdescriptor leaked.\n", known ? "other " : "");
    } else {
        tw_report_say(report, TW_STYLE_PLAIN,
                      report->tree.nodes.count > 1
                          ? "no leak was seen, but the trace could hide one.\n"
                          : "the trace has no exec to check.\n");
    }
    baseline_print_known(report, known);
}

void leaks_print_text(struct tw_report *report, const struct leaks *leaks, bool has_verdict)
{
    bool any = false;

    if (leaks->list.count == 0 && !has_verdict)
        tw_report_say(report, TW_STYLE_PLAIN, "No descriptor leaked.\n");
    for (uint32_t i = 0; i < leaks->list.count;)
        i = print_group(report, leaks, i);
    print_holders(report, "Still held after the command ended", leaks->holders.items,
                  leaks->holders.count);
    print_holders(report, "Keeping the command's output open, so that its reader waits",
                  leaks->output_holders.items, leaks->output_holders.count);
    for (int i = 0; i < EXEMPTION_COUNT; i++) {
        if (leaks->exempt[i] == 0)
            continue;
        tw_report_say(report, TW_STYLE_FAINT, "%s%" PRIu32 " %s",
                      any ? ", " : "\nLeft out: ", leaks->exempt[i], exemptions[i].words);
        any = true;
    }
    tw_buffer_add_string(&report->out, any ? ".\n" : "");
}

static void write_leak(struct tw_report *report, const struct leak *leak,
                       const struct baseline *baseline)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, NULL, '{');
    tw_report_json_text(report, "path", leak->fd.path);
    tw_json_write_int(out, "fd", leak->fd.fd);
    if (leak->fd.flags >= 0)
        tw_json_write_int(out, "flags", leak->fd.flags);
    tw_report_json_exec(report, "by", leak->by);
    tw_report_json_exec(report, "to", leak->to);
    if (leak->fingerprint)
        baseline_write(baseline, report, tw_exec_tree_text(&report->tree, leak->fingerprint));
    tw_json_write_uint(out, "execs", leak->execs);
    tw_json_write_open(out, "first_programs", '[');
    for (uint32_t i = 0; i < leak->program_count; i++)
        tw_report_json_text(report, NULL, leak->programs[i]);
    tw_buffer_add_string(out, "]}");
}

static void write_holders(struct tw_report *report, const char *key, const struct holder *holders,
                          uint32_t count)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, key, '[');
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++) {
        const struct tw_exec_process *process = &report->tree.processes.items[holders[i].process];

        tw_json_write_open(out, NULL, '{');
        tw_json_write_int(out, "pid", process->pid);
        tw_report_json_exec(report, "exec", process->running);
        tw_json_write_int(out, "fd", holders[i].fd.fd);
        tw_report_json_text(report, "path", holders[i].fd.path);
        tw_json_write_bool(out, "confirmed", holders[i].confirmed);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

void leaks_print_json(struct tw_report *report, const struct leaks *leaks,
                      const struct baseline *baseline)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, "leaks", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, leaks->list.count); i++)
        write_leak(report, &leaks->list.items[i], baseline);
    tw_json_write_close(out, ']');
    write_holders(report, "holders", leaks->holders.items, leaks->holders.count);
    write_holders(report, "output_holders", leaks->output_holders.items,
                  leaks->output_holders.count);
    tw_json_write_open(out, "left_out", '{');
    for (int i = 0; i < EXEMPTION_COUNT; i++)
        tw_json_write_uint(out, exemptions[i].key, leaks->exempt[i]);
    tw_json_write_close(out, '}');
}
