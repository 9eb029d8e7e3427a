/* The answers that are about one exec: the one that --id names, or the one where a failure began.
 */
#include "why.h"

#include "failure.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/exec/reproduce.h>

#include <inttypes.h>

#define SHELL_NOT_FOUND 127

/* Prints the command that repeats an exec, if its message was kept. */
static int print_repeat(struct why *why, uint32_t node)
{
    struct tw_report *report = &why->report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);
    const struct tw_message *message = tw_idmap_get_ptr(&why->execs, exec->process);
    unsigned flags = (tw_host_option_int(report->host, "whole-env") ? TW_REPRODUCE_WHOLE_ENV : 0) |
                     (tw_host_option_int(report->host, "redirect") ? TW_REPRODUCE_FDS : 0);
    struct tw_buffer command = {0};

    if (!message || tw_message_id(message) != exec->id)
        return 0;
    tw_reproduce_exec(&command, message,
                      tw_idmap_get_ptr(&why->sources, tw_message_source(message)), flags);
    if (report->json) {
        tw_json_write_bytes(&report->out, "repeat", tw_buffer_string(&command), command.length);
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, "\nTo repeat ");
        tw_report_exec(report, node);
        tw_buffer_printf(&report->out, ":\n  %s\n", tw_buffer_string(&command));
    }

    int error = command.failed ? -ENOMEM : 0;
    tw_buffer_finish(&command);
    return error;
}

static void print_details(struct tw_report *report, uint32_t node)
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

static void write_details(struct tw_report *report, const char *key, uint32_t node,
                          const struct tw_exec_process *process)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_json_write_open(&report->out, key, '{');
    tw_report_json_exec_members(report, node);
    tw_report_json_text(report, "filename", exec->filename);
    tw_report_json_list(report, "argv", exec->argv);
    if (exec->args != exec->argv)
        tw_report_json_list(report, "expanded_argv", exec->args);
    tw_report_json_text(report, "cwd", exec->cwd);
    tw_report_json_outcome(report, node, process);
    tw_json_write_close(&report->out, '}');
}

static void print_ending(struct tw_report *report, uint32_t node,
                         const struct tw_exec_process *process)
{
    tw_report_exec(report, node);
    tw_buffer_add_char(&report->out, ' ');
    tw_report_outcome(report, node, process);
}

int explain_chosen(struct why *why)
{
    struct tw_report *report = &why->report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, why->chosen);
    const struct tw_exec_process *process = tw_exec_tree_process(&report->tree, why->chosen);

    if (report->json) {
        write_details(report, "exec", why->chosen, process);
    } else {
        if (exec->result == 0 && process->running != why->chosen) {
            tw_report_exec(report, why->chosen);
            tw_report_say(report, TW_STYLE_PLAIN, " became ");
        }
        print_ending(report, exec->result == 0 ? process->running : why->chosen, process);
        tw_report_say(report, TW_STYLE_PLAIN, " (pid %" PRId32 ")\n", process->pid);
        print_details(report, why->chosen);
        tw_buffer_add_char(&report->out, '\n');
    }
    return chain_print(report, why->chosen, (struct chain_view){.blamed = why->chosen}) < 0
               ? -ENOMEM
               : print_repeat(why, why->chosen);
}

static void print_doubts(struct tw_report *report, const struct failure *failure)
{
    const struct tw_exec_tree *tree = &report->tree;
    const struct tw_exec_node *culprit = tw_exec_tree_node(tree, failure->culprit);

    if (tree->processes.items[failure->process].exit_code == SHELL_NOT_FOUND &&
        culprit->result == 0 && tw_exec_name_is_shell(tw_exec_tree_text(tree, culprit->program)))
        tw_report_say(report, TW_STYLE_PLAIN,
                      "  That is a shell's status for a command not found.\n");
    if (failure->doubt) {
        tw_report_say(report, TW_STYLE_PLAIN, "  Or else ");
        tw_report_exec(report, failure->doubt);
        tw_report_say(report, TW_STYLE_PLAIN, " failed for a reason of its own.\n");
    }
    if (failure->passed) {
        tw_report_say(report, TW_STYLE_PLAIN, "  Earlier its child ");
        print_ending(report, failure->passed, tw_exec_tree_process(tree, failure->passed));
        tw_report_say(report, TW_STYLE_PLAIN, ", which did not stop it.\n");
    }
}

/* GCC's passes work on temporary files that are gone, so only their driver can be repeated. */
static uint32_t find_repeatable(const struct tw_exec_tree *tree, uint32_t node)
{
    for (;; node = tw_exec_tree_node(tree, node)->parent) {
        const struct tw_exec_node *exec = tw_exec_tree_node(tree, node);

        if (!exec->parent || !tw_exec_store_getenv(&tree->store, exec->env, "COLLECT_GCC") ||
            !tw_word_is_in(tw_exec_tree_text(tree, exec->program),
                           "cc1 cc1plus cc1obj f951 as collect2 ld ld.bfd ld.gold ld.lld"))
            return node;
    }
}

static int print_failure(struct why *why, const struct failure *failure)
{
    struct tw_report *report = &why->report;
    const struct tw_exec_process *process = &report->tree.processes.items[failure->process];
    struct chain_view view = {.blamed = failure->culprit, .outcomes = true};

    if (report->json) {
        tw_json_write_open(&report->out, NULL, '{');
        write_details(report, "cause", failure->culprit, process);
        tw_json_write_bool(&report->out, "certain", !failure->doubt);
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, "The failure %sbegan when ",
                      failure->doubt ? "probably " : "");
        print_ending(report, failure->culprit, process);
        tw_buffer_add_char(&report->out, '\n');
        print_details(report, failure->culprit);
        print_doubts(report, failure);
        tw_buffer_add_char(&report->out, '\n');
    }

    int error = chain_print(report, failure->culprit, view) < 0
                    ? -ENOMEM
                    : print_repeat(why, find_repeatable(&report->tree, failure->culprit));
    tw_buffer_add_char(&report->out, report->json ? '}' : '\n');
    return error;
}

static void print_rest(struct tw_report *report, const struct failures *failures)
{
    tw_report_more(report, 0, failures->list.count);
    if (failures->roots == 0)
        tw_report_say(report, TW_STYLE_PLAIN, "No program ran.\n");
    else if (failures->list.count == 0)
        tw_report_say(report, TW_STYLE_PLAIN,
                      failures->unknown_roots ? "No failure is known.\n"
                                              : "The command succeeded.\n");
    for (uint32_t i = 0; i < tw_report_limit(report, failures->others.count); i++) {
        uint32_t node = failures->others.items[i];

        tw_report_say(report, TW_STYLE_PLAIN, "In another job, ");
        print_ending(report, node, tw_exec_tree_process(&report->tree, node));
        tw_buffer_add_char(&report->out, '\n');
    }
    tw_report_more(report, 0, failures->others.count);
    if (failures->harmless > 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "Left out: ");
        tw_report_count(report, failures->harmless, "failure");
        tw_report_say(report, TW_STYLE_PLAIN, " that did not reach the root.\n");
    }
}

static void write_rest(struct tw_report *report, const struct failures *failures)
{
    tw_json_write_close(&report->out, ']');
    tw_json_write_open(&report->out, "also_failed", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, failures->others.count); i++) {
        uint32_t node = failures->others.items[i];

        write_details(report, NULL, node, tw_exec_tree_process(&report->tree, node));
    }
    tw_json_write_close(&report->out, ']');
    tw_json_write_uint(&report->out, "harmless", failures->harmless);
}

int explain_failures(struct why *why)
{
    struct tw_report *report = &why->report;
    struct failures failures = {0};
    int error = failures_find(&failures, &report->tree);

    if (report->json)
        tw_json_write_open(&report->out, "failures", '[');
    for (uint32_t i = 0; error == 0 && i < tw_report_limit(report, failures.list.count); i++)
        error = print_failure(why, &failures.list.items[i]);
    (report->json ? write_rest : print_rest)(report, &failures);
    tw_report_caveat(report, failures.unknown_roots, "root process",
                     "whose exit status is unknown");
    failures_finish(&failures);
    return error;
}
