/* What a process waited for when the time limit was reached. */
#include "why.h"

#include <inttypes.h>

/* How many holders are followed, each of which may wait for another. */
#define MAX_HOLDERS 6

static const struct kind {
    const char *name, *doing, *before_path, *before_holder;
} kinds[] = {
    {"input", "was waiting for input", " from ", ", fed by "},
    {"pipe", "was waiting on a pipe", " at ", " whose other end is held by "},
    {"lock", "was waiting for a lock", " on ", " that is held by "},
    {"child", "was waiting for a child", " ", ", "},
    {"socket", "was waiting on a socket", " at ", " whose other end is held by "},
    {"sleep", "was sleeping", " ", " "},
    {"cpu", "was using the CPU", " ", " "},
    {NULL, "was waiting for something unknown", " at ", ", held by "},
};

static void print_one(struct tw_report *report, const struct tw_wait *wait)
{
    const struct tw_exec_process *holder = &report->tree.processes.items[wait->holder];
    const char *path = tw_exec_tree_text(&report->tree, wait->path);
    const struct kind *kind = kinds;

    while (kind->name && strcmp(kind->name, tw_exec_tree_text(&report->tree, wait->on)) != 0)
        kind++;
    tw_report_say(report, TW_STYLE_WARNING, "%s", kind->doing);
    if (*path && !strstr(path, ":[")) {
        tw_report_say(report, TW_STYLE_PLAIN, "%s", kind->before_path);
        tw_report_word(report, wait->path, 0);
    }
    if (wait->holder_pid)
        tw_report_say(report, TW_STYLE_PLAIN, "%s", kind->before_holder);
    if (holder->running)
        print_process(report, holder->running, holder);
    else if (wait->holder_pid)
        tw_report_say(report, TW_STYLE_PLAIN, "process %" PRId32 ", outside the trace",
                      wait->holder_pid);
}

static void write_wait(struct tw_report *report, const struct tw_wait *wait)
{
    uint32_t holder = report->tree.processes.items[wait->holder].running;

    tw_json_write_open(&report->out, "waiting", '{');
    tw_report_json_text(report, "on", wait->on);
    tw_report_json_text(report, "path", wait->path);
    if (holder)
        tw_report_json_exec(report, "holder", holder);
    if (wait->holder_pid)
        tw_json_write_int(&report->out, "holder_pid", wait->holder_pid);
    tw_json_write_close(&report->out, '}');
}

void print_wait(struct tw_report *report, const struct tw_wait *wait)
{
    (report->json ? write_wait : print_one)(report, wait);
}

bool is_among_holders(const struct why *why, uint32_t process, uint32_t holder)
{
    const struct tw_wait *wait;

    for (int i = 1; i < MAX_HOLDERS && (wait = tw_evidence_wait(&why->evidence, process)); i++) {
        if ((process = wait->holder) == holder)
            return true;
    }
    return false;
}

void print_holders(struct why *why, uint32_t process)
{
    struct tw_report *report = &why->files.report;
    uint32_t seen[MAX_HOLDERS] = {process};

    for (uint32_t count = 1; count < MAX_HOLDERS; count++) {
        uint32_t next = tw_evidence_wait(&why->evidence, seen[count - 1])->holder;
        const struct tw_exec_process *holder = &report->tree.processes.items[next];
        const struct tw_wait *wait = tw_evidence_wait(&why->evidence, next);

        for (uint32_t i = 0; i < count; i++) {
            if (seen[i] == next) {
                tw_report_say(report, TW_STYLE_REMOVED, "  They were waiting for each other.\n");
                return;
            }
        }
        if (!wait || !holder->running)
            return;
        seen[count] = next;
        tw_report_say(report, TW_STYLE_PLAIN, "  In turn, ");
        print_process(report, holder->running, holder);
        tw_buffer_add_char(&report->out, ' ');
        print_one(report, wait);
        tw_buffer_add_string(&report->out, ".\n");
    }
}
