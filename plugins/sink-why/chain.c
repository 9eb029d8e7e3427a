/* A change stands under the program that made it, not under the next, where it first shows. */
#include "why.h"

#include <tracewire/sdk/exec/exec_env.h>

#define ENTRY_LIMIT 90

static bool is_about(const char *entry, const char *variable)
{
    size_t length = tw_exec_env_name_length(entry);

    return variable && tw_exec_env_name_length(variable) == length &&
           memcmp(entry, variable, length) == 0;
}

/* Every shell changes these, so they say nothing. */
static bool is_bookkeeping(const char *entry)
{
    return is_about(entry, "_") || is_about(entry, "PWD") || is_about(entry, "OLDPWD") ||
           is_about(entry, "SHLVL");
}

static void print_change(struct tw_report *report, struct tw_exec_env_change change, size_t limit)
{
    if (change.after) {
        tw_report_say(report, TW_STYLE_ADDED, change.before ? "      changes " : "      sets ");
        tw_report_word(report, change.after, limit);
    } else {
        const char *entry = tw_exec_tree_text(&report->tree, change.before);

        tw_report_say(report, TW_STYLE_REMOVED, "      unsets ");
        tw_report_quoted(report, entry, tw_exec_env_name_length(entry));
    }
    tw_buffer_add_char(&report->out, '\n');
}

static void print_changes(struct tw_report *report, const struct tw_exec_env_delta *delta,
                          uint32_t cwd, const char *variable)
{
    uint32_t shown = 0;

    if (cwd) {
        tw_report_say(report, TW_STYLE_ADDED, "      enters ");
        tw_report_word(report, cwd, 0);
        tw_buffer_add_char(&report->out, '\n');
    }
    for (uint32_t i = 0; i < delta->changes.count; i++) {
        struct tw_exec_env_change change = delta->changes.items[i];
        const char *entry =
            tw_exec_tree_text(&report->tree, change.after ? change.after : change.before);

        if (is_about(entry, variable))
            print_change(report, change, 0);
        else if (!is_bookkeeping(entry) && shown++ < report->top)
            print_change(report, change, report->top == UINT32_MAX ? 0 : ENTRY_LIMIT);
    }
    tw_report_more(report, 6, shown);
}

static const struct tw_wait *find_wait(const struct tw_report *report, uint32_t node,
                                       struct chain_view view)
{
    return view.evidence && tw_exec_tree_process(&report->tree, node)->running == node
               ? tw_evidence_wait(view.evidence, tw_exec_tree_node(&report->tree, node)->process)
               : NULL;
}

static void print_step(struct tw_report *report, uint32_t node, struct chain_view view)
{
    const struct tw_exec_process *process = tw_exec_tree_process(&report->tree, node);
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);
    const struct tw_wait *wait = find_wait(report, node, view);

    tw_report_say(report, TW_STYLE_WARNING, node == view.blamed ? "> " : "  ");
    tw_report_exec(report, node);
    if (wait) {
        tw_buffer_add_char(&report->out, ' ');
        print_wait(report, wait);
    } else if (view.outcomes && (process->running == node || exec->result != 0)) {
        tw_buffer_add_char(&report->out, ' ');
        tw_report_outcome(report, node, process);
    }
    if (exec->link == TW_LINK_BECOME)
        tw_report_say(report, TW_STYLE_FAINT, " (same process)");
    tw_buffer_add_char(&report->out, '\n');
}

static void write_changes(struct tw_report *report, const struct tw_exec_env_delta *delta,
                          uint32_t cwd)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, "changed", '{');
    tw_report_json_text(report, "cwd", cwd);
    tw_json_write_open(out, "env", '[');
    for (uint32_t i = 0; i < delta->changes.count; i++) {
        tw_json_write_open(out, NULL, '{');
        tw_report_json_text(report, "before", delta->changes.items[i].before);
        tw_report_json_text(report, "after", delta->changes.items[i].after);
        tw_json_write_close(out, '}');
    }
    tw_buffer_add_string(out, "]}");
}

static void write_step(struct tw_report *report, uint32_t node)
{
    const struct tw_exec_process *process = tw_exec_tree_process(&report->tree, node);
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_json_write_open(&report->out, NULL, '{');
    tw_report_json_exec_members(report, node);
    if (exec->parent)
        tw_json_write_string(&report->out, "link",
                             exec->link == TW_LINK_BECOME ? "become" : "spawn");
    tw_report_json_list(report, "argv", exec->argv);
    tw_report_json_text(report, "cwd", exec->cwd);
    if (process->running == node || exec->result != 0)
        tw_report_json_outcome(report, node, process);
}

int chain_print(struct tw_report *report, uint32_t node, struct chain_view view)
{
    struct tw_exec_env_delta delta = {0};
    uint32_t length = 2, end[] = {tw_exec_tree_node(&report->tree, node)->parent, node};
    bool is_cut = view.only_end && tw_exec_tree_node(&report->tree, end[0])->parent;
    uint32_t *whole = is_cut ? NULL : tw_exec_tree_chain(&report->tree, node, &length);
    const uint32_t *chain = is_cut ? end : whole;
    int error = chain ? 0 : -ENOMEM;

    if (!report->json)
        tw_report_block(report);
    if (is_cut && report->json)
        tw_json_write_bool(&report->out, "chain_is_cut", true);
    else if (is_cut)
        tw_report_say(report, TW_STYLE_FAINT, "  ...\n");
    if (report->json)
        tw_json_write_open(&report->out, "chain", '[');
    for (uint32_t i = 0; error == 0 && i < length; i++) {
        if (!report->json)
            i = tw_report_skip_middle(report, i, length);

        const struct tw_exec_node *step = tw_exec_tree_node(&report->tree, chain[i]);
        const struct tw_exec_node *next =
            tw_exec_tree_node(&report->tree, chain[i + (i + 1 < length)]);
        uint32_t cwd = next->cwd != step->cwd ? next->cwd : 0;

        error = tw_exec_env_compare(&delta, &report->tree.store, step->env, next->env);
        if (report->json) {
            write_step(report, chain[i]);
            if (find_wait(report, chain[i], view))
                print_wait(report, find_wait(report, chain[i], view));
            if (next != step)
                write_changes(report, &delta, cwd);
            tw_json_write_close(&report->out, '}');
        } else {
            print_step(report, chain[i], view);
            if (!view.outcomes)
                print_changes(report, &delta, cwd, view.variable);
        }
    }
    if (report->json)
        tw_json_write_close(&report->out, ']');
    else
        tw_report_close(report);
    TW_ARRAY_FINISH(&delta.changes);
    free(whole);
    return error;
}
