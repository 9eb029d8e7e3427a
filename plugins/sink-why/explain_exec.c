/* The answers about one exec: the one that --id names, or the one where a failure began. */
#include "why.h"

#include "failure.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>

#include <inttypes.h>

#define SHELL_NOT_FOUND 127

/* Unless --top is given, text shows so many lesser failures, with so many lines of each message. */
#define BRIEF_ROWS  3
#define BRIEF_LINES 3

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

/* `speaker` is the exec whose message stands for this one's. */
static void write_details(struct why *why, const char *key, uint32_t node,
                          const struct tw_exec_process *process, uint32_t speaker)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_json_write_open(&report->out, key, '{');
    tw_report_json_exec_members(report, node);
    tw_report_json_text(report, "filename", exec->filename);
    tw_report_json_list(report, "argv", exec->argv);
    if (exec->args != exec->argv)
        tw_report_json_list(report, "expanded_argv", exec->args);
    tw_report_json_text(report, "cwd", exec->cwd);
    tw_report_json_outcome(report, node, process);
    messages_print(&why->messages, report, speaker, UINT32_MAX);
    if (speaker != node)
        tw_report_json_exec(report, "message_from", speaker);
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
    struct tw_report *report = &why->files.report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, why->chosen);
    const struct tw_exec_process *process = tw_exec_tree_process(&report->tree, why->chosen);

    if (report->json) {
        write_details(why, "exec", why->chosen, process, why->chosen);
    } else {
        if (exec->result == 0 && process->running != why->chosen) {
            tw_report_exec(report, why->chosen);
            tw_report_say(report, TW_STYLE_PLAIN, " became ");
        }
        print_ending(report, exec->result == 0 ? process->running : why->chosen, process);
        tw_report_say(report, TW_STYLE_PLAIN, " (pid %" PRId32 ")\n", process->pid);
        messages_print(&why->messages, report, why->chosen, report->top);
        print_details(report, why->chosen);
        tw_buffer_add_char(&report->out, '\n');
    }
    return chain_print(report, why->chosen, (struct chain_view){.blamed = why->chosen}) < 0
               ? -ENOMEM
               : repeat_print(why, why->chosen);
}

/* A tool that says nothing, or says it in JSON as rustc does, leaves that to a program above. */
static uint32_t find_speaker(const struct why *why, uint32_t culprit)
{
    const struct tw_exec_tree *tree = &why->files.report.tree;

    for (uint32_t at = culprit; at; at = tw_exec_tree_node(tree, at)->parent) {
        const char *text = messages_text(&why->messages, tree, at);

        if (text && *text && !tw_word_starts_with(text, "{\""))
            return at;
    }
    return culprit;
}

static uint32_t brief(const struct tw_report *report, uint32_t usual)
{
    return tw_host_option(report->host, "top") ? report->top : usual;
}

static void print_note(struct tw_report *report, const char *before, uint32_t node,
                       const char *after)
{
    tw_buffer_add_string(&report->out, before);
    print_ending(report, node, tw_exec_tree_process(&report->tree, node));
    tw_buffer_add_string(&report->out, after);
}

static void print_doubts(struct why *why, const struct failure *failure, uint32_t speaker)
{
    struct tw_report *report = &why->files.report;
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
        if (failure->doubt != speaker)
            messages_print(&why->messages, report, failure->doubt, brief(report, BRIEF_LINES));
    }
    if (failure->earlier)
        print_note(report, "  Or else it began earlier, when ", failure->earlier, ".\n");
    if (failure->passed)
        print_note(report, "  Earlier its child ", failure->passed, ", which did not stop it.\n");
    if (!messages_text(&why->messages, tree, failure->culprit))
        tw_report_say(report, TW_STYLE_FAINT, "  For its message, record the run with --stderr.\n");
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

static bool is_certain(const struct failure *failure)
{
    return !failure->doubt && !failure->earlier && !failure->stopped;
}

static void print_headline(struct tw_report *report, const struct failure *failure)
{
    const struct tw_exec_process *processes = report->tree.processes.items;

    if (failure->stopped) {
        const struct tw_exec_process *stopped = &processes[failure->stopped];

        tw_report_exec(report, failure->culprit);
        tw_report_say(
            report, TW_STYLE_PLAIN, " had been running for %s when ",
            tw_describe_duration((int64_t)(stopped->end_ns - processes[failure->process].start_ns))
                .text);
        print_ending(report, stopped->running, stopped);
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, "The failure %sbegan when ",
                      is_certain(failure) ? "" : "probably ");
        print_ending(report, failure->culprit, &processes[failure->process]);
    }
    tw_buffer_add_char(&report->out, '\n');
}

static int print_failure(struct why *why, const struct failure *failure)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_process *processes = report->tree.processes.items;
    struct chain_view view = {.blamed = failure->culprit, .outcomes = true};
    uint32_t speaker = find_speaker(why, failure->culprit);

    if (report->json) {
        tw_json_write_open(&report->out, NULL, '{');
        write_details(why, "cause", failure->culprit, &processes[failure->process], speaker);
        tw_json_write_bool(&report->out, "certain", is_certain(failure));
        if (failure->stopped)
            tw_report_json_exec(report, "running_when_stopped",
                                processes[failure->stopped].running);
        if (failure->earlier)
            tw_report_json_exec(report, "may_follow_from", failure->earlier);
    } else {
        print_headline(report, failure);
        if (speaker != failure->culprit) {
            tw_buffer_add_string(&report->out, "  The message is that of ");
            tw_report_exec(report, speaker);
            tw_buffer_add_string(&report->out, ":\n");
        }
        messages_print(&why->messages, report, speaker, report->top);
        print_details(report, failure->culprit);
        print_doubts(why, failure, speaker);
        tw_buffer_add_char(&report->out, '\n');
    }

    int error = chain_print(report, failure->culprit, view);
    if (error == 0)
        error = repeat_print(why, find_repeatable(&report->tree, failure->culprit));
    tw_buffer_add_char(&report->out, report->json ? '}' : '\n');
    return error;
}

static void print_lesser(struct why *why, const char *before, const struct failure *failure)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_process *process = &report->tree.processes.items[failure->process];

    if (report->json) {
        write_details(why, NULL, failure->culprit, process, failure->culprit);
        return;
    }
    tw_buffer_add_string(&report->out, before);
    print_ending(report, failure->culprit, process);
    tw_buffer_add_char(&report->out, '\n');
    /* A subshell has no message apart from its shell's. */
    if (process->attempt)
        messages_print(&why->messages, report, failure->culprit, brief(report, BRIEF_LINES));
}

static void print_rest(struct why *why, const struct failures *failures)
{
    struct tw_report *report = &why->files.report;
    uint32_t shown = 0;

    tw_report_more(report, 0, failures->list.count);
    if (failures->roots == 0)
        tw_report_say(report, TW_STYLE_PLAIN, "No program ran.\n");
    else if (failures->list.count == 0)
        tw_report_say(report, TW_STYLE_PLAIN,
                      failures->unknown_roots ? "No failure is known.\n"
                                              : "The command succeeded.\n");
    for (uint32_t i = 0; i < tw_report_limit(report, failures->others.count); i++)
        print_lesser(why, "In another job, ", &failures->others.items[i]);
    tw_report_more(report, 0, failures->others.count);

    for (; shown < failures->tolerated.count && shown < brief(report, BRIEF_ROWS); shown++)
        print_lesser(why, "Without stopping the run, ", &failures->tolerated.items[shown]);
    if (shown < failures->tolerated.count) {
        tw_report_say(report, TW_STYLE_PLAIN, "Left out: ");
        tw_report_count(report, failures->tolerated.count - shown, "more failure");
        tw_report_say(report, TW_STYLE_PLAIN, " that did not reach the root; --top 0 lists all.\n");
    }
}

static void write_rest(struct why *why, const struct failures *failures)
{
    struct tw_report *report = &why->files.report;

    tw_json_write_close(&report->out, ']');
    tw_json_write_open(&report->out, "also_failed", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, failures->others.count); i++)
        print_lesser(why, "", &failures->others.items[i]);
    tw_json_write_close(&report->out, ']');
    tw_json_write_open(&report->out, "tolerated", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, failures->tolerated.count); i++)
        print_lesser(why, "", &failures->tolerated.items[i]);
    tw_json_write_close(&report->out, ']');
    tw_json_write_uint(&report->out, "harmless", failures->harmless);
}

int explain_failures(struct why *why)
{
    struct tw_report *report = &why->files.report;
    struct failures failures = {0};
    int error = failures_find(&failures, &report->tree, &why->messages);

    if (report->json)
        tw_json_write_open(&report->out, "failures", '[');
    for (uint32_t i = 0; error == 0 && i < tw_report_limit(report, failures.list.count); i++)
        error = print_failure(why, &failures.list.items[i]);
    (report->json ? write_rest : print_rest)(why, &failures);
    tw_report_caveat(report, failures.unknown_roots, "root process",
                     "whose exit status is unknown");
    failures_finish(&failures);
    return error;
}
