/* The answer without a question: where a failure began, or what a run hung on. */
#include "why.h"

#include "answers/failure/lack.h"

#include <tracewire/sdk/exec/tools.h>

#define SHELL_NOT_FOUND 127

/* Unless --top is given, text shows so many lesser failures, with so many lines of each message. */
#define BRIEF_ROWS  3
#define BRIEF_LINES 3

static uint32_t brief(const struct tw_report *report, uint32_t usual)
{
    return tw_host_option(report->host, "top") ? report->top : usual;
}

static const struct tw_exec_process *process_at(const struct tw_report *report, uint32_t process)
{
    return &report->tree.processes.items[process];
}

static void print_note(struct why *why, const char *before, uint32_t node, const char *after)
{
    struct tw_report *report = &why->files.report;

    tw_buffer_add_string(&report->out, before);
    print_ending(report, node, tw_exec_tree_process(&report->tree, node));
    tw_buffer_add_string(&report->out, after);
    print_message(why, node, brief(report, BRIEF_LINES));
}

static void print_doubts(struct why *why, const struct tw_failure *failure)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_tree *tree = &report->tree;
    const struct tw_exec_node *culprit = tw_exec_tree_node(tree, failure->culprit);

    if (process_at(report, failure->process)->exit_code == SHELL_NOT_FOUND &&
        culprit->result == 0 &&
        tw_tool_is(tw_exec_tree_text(tree, culprit->program), TW_TOOL_SHELL))
        tw_report_say(report, TW_STYLE_PLAIN,
                      "  That is a shell's status for a command not found.\n");
    if (failure->doubt) {
        tw_report_say(report, TW_STYLE_PLAIN, "  Or else ");
        tw_report_exec(report, failure->doubt);
        tw_report_say(report, TW_STYLE_PLAIN, " failed for a reason of its own.\n");
        if (failure->doubt != failure->speaker &&
            tw_words_complain(tw_evidence_words(&why->evidence, tree, failure->doubt)))
            print_message(why, failure->doubt, brief(report, BRIEF_LINES));
    }
    if (failure->earlier)
        print_note(why, "  Or else it began earlier, when ", failure->earlier, ".\n");
    else if (failure->passed)
        print_note(why, "  The last failure below it, which it went on after, was when ",
                   failure->passed, ".\n");
    if (!tw_evidence_words(&why->evidence, tree, failure->culprit).text)
        tw_report_say(report, TW_STYLE_FAINT,
                      "  For its message, record the run with --stderr and --stdout.\n");
}

static void print_lack(struct why *why, const struct tw_lack *lack)
{
    struct tw_report *report = &why->files.report;

    if (lack->kind == TW_LACK_NONE)
        return;
    tw_report_say(report, TW_STYLE_WARNING,
                  lack->kind == TW_LACK_REFUSED ? "  It was refused " : "  This is a race: ");
    tw_file_report_path(&why->files, tw_exec_tree_text(&report->tree, lack->path));
    if (lack->kind == TW_LACK_REFUSED) {
        tw_report_say(report, TW_STYLE_PLAIN, " (%s).\n", tw_describe_errno(lack->result).text);
        return;
    }
    tw_report_say(report, TW_STYLE_PLAIN,
                  lack->kind == TW_LACK_HALF_MADE ? " was still being written by another job, "
                  : lack->maker                   ? " was made only later, by another job, "
                                                  : " has a rule, which had not run yet");
    if (lack->maker)
        tw_report_exec(report, lack->maker);
    tw_report_say(report, TW_STYLE_PLAIN, ".\n  Make it a prerequisite of this job.\n");
}

static void write_lack(struct tw_report *report, const struct tw_lack *lack)
{
    if (lack->kind == TW_LACK_NONE)
        return;
    tw_json_write_open(&report->out, lack->kind == TW_LACK_REFUSED ? "refused" : "race", '{');
    tw_report_json_text(report, "path", lack->path);
    if (lack->kind == TW_LACK_REFUSED)
        tw_json_write_string(&report->out, "error", tw_describe_errno(lack->result).text);
    else
        tw_report_json_exec(report, "made_by", lack->maker);
    tw_json_write_close(&report->out, '}');
}

/* GCC's passes work on temporary files that are gone, so only their driver can be repeated. */
static uint32_t find_repeatable(const struct tw_exec_tree *tree, uint32_t node)
{
    for (;; node = tw_exec_tree_node(tree, node)->parent) {
        const struct tw_exec_node *exec = tw_exec_tree_node(tree, node);

        if (!exec->parent || !tw_exec_store_getenv(&tree->store, exec->env, "COLLECT_GCC") ||
            !tw_tool_is(tw_exec_tree_text(tree, tw_exec_tree_node(tree, exec->parent)->program),
                        TW_TOOL_COMPILER | TW_TOOL_LINKER))
            return node;
    }
}

static void print_headline(struct why *why, const struct tw_failure *failure)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_process *process = process_at(report, failure->process);
    const struct tw_exec_process *stopped = process_at(report, failure->stopped);

    if (failure->wait) {
        tw_report_say(report, TW_STYLE_PLAIN, "At the time limit, ");
        print_process(report, failure->culprit, process);
        tw_buffer_add_char(&report->out, ' ');
        print_wait(report, failure->wait);
        tw_report_say(report, TW_STYLE_PLAIN, ". It had started %s before.\n",
                      tw_describe_duration((int64_t)failure->wait->running_ns).text);
        print_holders(why, failure->process);
        return;
    }
    if (failure->stopped) {
        print_process(report, failure->culprit, process);
        tw_report_say(report, TW_STYLE_PLAIN, " had been running for %s when ",
                      tw_describe_duration((int64_t)(stopped->end_ns - process->start_ns)).text);
        print_ending(report, stopped->running, stopped);
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, "The failure %sbegan when ",
                      tw_failure_is_certain(failure) ? "" : "probably ");
        print_ending(report, failure->culprit, process);
    }
    tw_buffer_add_char(&report->out, '\n');
}

static void write_cause(struct why *why, const char *key, const struct tw_failure *failure)
{
    struct tw_report *report = &why->files.report;

    tw_json_write_open(&report->out, key, '{');
    write_details(why, failure->culprit, process_at(report, failure->process), failure->speaker);
    if (failure->wait)
        print_wait(report, failure->wait);
    tw_json_write_close(&report->out, '}');
}

static void write_failure(struct why *why, const struct tw_failure *failure,
                          const struct tw_lack *lack)
{
    struct tw_report *report = &why->files.report;

    tw_json_write_open(&report->out, NULL, '{');
    write_cause(why, "cause", failure);
    tw_json_write_bool(&report->out, "certain", tw_failure_is_certain(failure));
    if (failure->stopped)
        tw_report_json_exec(report, "running_when_stopped",
                            process_at(report, failure->stopped)->running);
    if (failure->earlier)
        tw_report_json_exec(report, "may_follow_from", failure->earlier);
    write_lack(report, lack);
}

static void print_failure(struct why *why, const struct tw_failure *failure,
                          const struct tw_lack *lack)
{
    struct tw_report *report = &why->files.report;

    print_headline(why, failure);
    if (failure->speaker != failure->culprit) {
        tw_buffer_add_string(&report->out, "  The message is that of ");
        tw_report_exec(report, failure->speaker);
        tw_buffer_add_string(&report->out, ":\n");
    }
    print_message(why, failure->speaker, brief(report, failure->wait ? BRIEF_LINES : report->top));
    print_lack(why, lack);
    print_details(report, failure->culprit);
    if (!failure->wait)
        print_doubts(why, failure);
    tw_buffer_add_char(&report->out, '\n');
}

/* The build tool is asked only when a job has failed for want of a file. */
static bool has_rule(void *context, uint32_t tool, uint32_t job, const char *path)
{
    struct why *why = context;

    if (!why->builds.steps)
        why->builds.failed =
            tw_steps_init(&why->steps, &why->files.report.tree, &why->files.accesses) < 0 ||
            builds_init(&why->builds, &why->files, &why->steps) < 0;

    struct build *build = why->builds.failed ? NULL : builds_get(&why->builds, tool);
    uint32_t target = build ? graph_find(&build->graph, path) : 0,
             own = target ? why->builds.jobs[job].target : 0;

    /* If the job does depend on it, then its rule ran and failed to make it. */
    return target && target != own && build->graph.targets.items[target].has_recipe &&
           !build->graph.targets.items[target].is_phony &&
           !(own && graph_reaches(&build->graph, own, target, ORDERS));
}

/* `seeks_lack` is false for all but the first few, since each search reads the whole trace. */
static int explain_failure(struct why *why, const struct tw_failure *failure, bool seeks_lack)
{
    struct tw_report *report = &why->files.report;
    struct chain_view view = {
        .blamed = failure->culprit, .outcomes = true, .evidence = &why->evidence};
    struct tw_lack lack = {0};
    int error = seeks_lack ? tw_lack_find(&lack, &report->tree, &why->files.accesses,
                                          &why->evidence, failure, has_rule, why)
                           : 0;

    (report->json ? write_failure : print_failure)(why, failure, &lack);
    if (error == 0)
        error = chain_print(report, failure->culprit, view);
    if (error == 0)
        error = repeat_print(why, find_repeatable(&report->tree, failure->culprit));
    tw_buffer_add_char(&report->out, report->json ? '}' : '\n');
    return error;
}

static void print_lesser(struct why *why, const char *before, const struct tw_failure *failure)
{
    struct tw_report *report = &why->files.report;

    tw_buffer_add_string(&report->out, before);
    print_process(report, failure->culprit, process_at(report, failure->process));
    tw_buffer_add_char(&report->out, ' ');
    if (failure->wait)
        print_wait(report, failure->wait);
    else
        tw_report_outcome(report, failure->culprit, process_at(report, failure->process));
    tw_buffer_add_char(&report->out, '\n');
    /* A subshell has no message apart from its shell's. */
    if (process_at(report, failure->process)->attempt && !failure->wait)
        print_message(why, failure->culprit, brief(report, BRIEF_LINES));
}

static void print_tolerated(struct why *why, const struct tw_failures *failures)
{
    struct tw_report *report = &why->files.report;
    const struct tw_failure *main = failures->list.count ? failures->list.items : NULL;
    uint32_t shown = 0;

    for (; shown < failures->tolerated.count && shown < brief(report, BRIEF_ROWS); shown++) {
        const struct tw_failure *failure = &failures->tolerated.items[shown];

        if (!failure->is_notable && !tw_host_option(report->host, "top"))
            break;
        if (!main || (failure->culprit != main->earlier && failure->culprit != main->passed))
            print_lesser(why, "Without stopping the run, ", failure);
    }
    if (shown < failures->tolerated.count) {
        tw_report_say(report, TW_STYLE_PLAIN, "Left out: ");
        tw_report_count(report, failures->tolerated.count - shown, "failure");
        tw_report_say(report, TW_STYLE_PLAIN, " that did not stop the run; --top 0 lists all.\n");
    }
}

static void print_rest(struct why *why, const struct tw_failures *failures)
{
    struct tw_report *report = &why->files.report;

    tw_report_more(report, 0, failures->list.count);
    if (failures->roots == 0)
        tw_report_say(report, TW_STYLE_PLAIN, "No program ran.\n");
    else if (failures->list.count == 0)
        tw_report_say(report, TW_STYLE_PLAIN,
                      failures->unknown_roots ? "No failure is known.\n"
                                              : "The command succeeded.\n");
    for (uint32_t i = 0; i < tw_report_limit(report, failures->others.count); i++) {
        const struct tw_failure *other = &failures->others.items[i];

        if (!is_among_holders(why, failures->list.items->process, other->process))
            print_lesser(why, other->wait ? "Also, " : "In another job, ", other);
    }
    tw_report_more(report, 0, failures->others.count);
    print_tolerated(why, failures);
}

static void write_rest(struct why *why, const struct tw_failures *failures)
{
    struct tw_report *report = &why->files.report;

    tw_json_write_close(&report->out, ']');
    tw_json_write_open(&report->out, "also_failed", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, failures->others.count); i++)
        write_cause(why, NULL, &failures->others.items[i]);
    tw_json_write_close(&report->out, ']');
    tw_json_write_open(&report->out, "tolerated", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, failures->tolerated.count); i++)
        write_cause(why, NULL, &failures->tolerated.items[i]);
    tw_json_write_close(&report->out, ']');
    tw_json_write_uint(&report->out, "harmless", failures->harmless);
}

int explain_failures(struct why *why)
{
    struct tw_report *report = &why->files.report;
    struct tw_failures failures = {0};
    int error = tw_failures_find(&failures, &report->tree, &why->evidence);

    if (report->json)
        tw_json_write_open(&report->out, "failures", '[');
    for (uint32_t i = 0; error == 0 && i < tw_report_limit(report, failures.list.count); i++)
        error = explain_failure(why, &failures.list.items[i], i < BRIEF_ROWS);
    (report->json ? write_rest : print_rest)(why, &failures);
    tw_report_caveat(report, failures.unknown_roots, "root process",
                     "whose exit status is unknown");
    tw_failures_finish(&failures);
    return why->builds.failed ? -ENOMEM : error;
}
