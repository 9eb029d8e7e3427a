/* One exec: its command, and how it ended. */
#include "why.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

void print_details(struct tw_report *report, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_report_say(report, TW_STYLE_FAINT, "  command   ");
    tw_report_words(report, exec->argv, 0);
    if (exec->args != exec->argv) {
        tw_report_say(report, TW_STYLE_FAINT, "\n  expanded  ");
        tw_report_words(report, exec->args, 0);
    }
    tw_report_say(report, TW_STYLE_FAINT, "\n  file      ");
    tw_report_word(report, exec->filename, 0);
    tw_report_say(report, TW_STYLE_FAINT, "\n  in        ");
    tw_report_word(report, exec->cwd, 0);
    tw_buffer_add_char(&report->out, '\n');
}

void write_details(struct why *why, uint32_t node, const struct tw_exec_process *process,
                   uint32_t speaker)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_report_json_exec_members(report, node);
    tw_report_json_text(report, "filename", exec->filename);
    tw_report_json_list(report, "argv", exec->argv);
    if (exec->args != exec->argv)
        tw_report_json_list(report, "expanded_argv", exec->args);
    tw_report_json_text(report, "cwd", exec->cwd);
    if (!process->attempt)
        tw_json_write_bool(&report->out, "in_subshell", true);
    tw_report_json_outcome(report, node, process);
    print_message(why, speaker, UINT32_MAX);
    if (speaker != node)
        tw_report_json_exec(report, "message_from", speaker);
}

void print_process(struct tw_report *report, uint32_t node, const struct tw_exec_process *process)
{
    const char *program = tw_word_basename(
        tw_exec_tree_text(&report->tree, tw_exec_tree_node(&report->tree, node)->exe));

    if (!process->attempt)
        tw_report_say(report, TW_STYLE_PLAIN, "a %s of ",
                      tw_tool_is(program, TW_TOOL_SHELL) ? "subshell" : "fork");
    tw_report_exec(report, node);
}

void print_ending(struct tw_report *report, uint32_t node, const struct tw_exec_process *process)
{
    print_process(report, node, process);
    tw_buffer_add_char(&report->out, ' ');
    tw_report_outcome(report, node, process);
}
