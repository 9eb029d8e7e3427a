/* The answer to --id. */
#include "why.h"

#include <inttypes.h>

int explain_chosen(struct why *why)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, why->chosen);
    const struct tw_exec_process *process = tw_exec_tree_process(&report->tree, why->chosen);

    if (report->json) {
        tw_json_write_open(&report->out, "exec", '{');
        write_details(why, why->chosen, process, why->chosen);
        tw_json_write_close(&report->out, '}');
    } else {
        if (exec->result == 0 && process->running != why->chosen) {
            tw_report_exec(report, why->chosen);
            tw_report_say(report, TW_STYLE_PLAIN, " became ");
        }
        print_ending(report, exec->result == 0 ? process->running : why->chosen, process);
        tw_report_say(report, TW_STYLE_PLAIN, " (pid %" PRId32 ")\n", process->pid);
        print_message(why, why->chosen, report->top);
        print_details(report, why->chosen);
        tw_buffer_add_char(&report->out, '\n');
    }
    return chain_print(report, why->chosen, (struct chain_view){.blamed = why->chosen}) < 0
               ? -ENOMEM
               : repeat_print(why, why->chosen);
}
