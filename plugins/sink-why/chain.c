/* A change stands under the program that made it, not under the next, where it first shows. */
#include "why.h"

#include "common/exec_env.h"
#include "common/text.h"

#define ENTRY_LIMIT 90

static bool is_about(const char *entry, const char *variable)
{
    size_t length = exec_env_name_length(entry);

    return variable && exec_env_name_length(variable) == length &&
           memcmp(entry, variable, length) == 0;
}

/* Every shell changes these, so they say nothing. */
static bool is_bookkeeping(const char *entry)
{
    return is_about(entry, "_") || is_about(entry, "PWD") || is_about(entry, "OLDPWD") ||
           is_about(entry, "SHLVL");
}

static void print_change(struct report *report, struct exec_env_change change, size_t limit)
{
    if (change.after) {
        report_say(report, STYLE_ADDED, change.before ? "      changes " : "      sets ");
        report_word(report, change.after, limit);
    } else {
        const char *entry = exec_tree_text(&report->tree, change.before);

        report_say(report, STYLE_REMOVED, "      unsets ");
        text_quote(&report->out, entry, exec_env_name_length(entry));
    }
    buffer_add_char(&report->out, '\n');
}

static void print_changes(struct report *report, const struct exec_env_delta *delta, uint32_t cwd,
                          const char *variable)
{
    uint32_t shown = 0;

    if (cwd) {
        report_say(report, STYLE_ADDED, "      enters ");
        report_word(report, cwd, 0);
        buffer_add_char(&report->out, '\n');
    }
    for (uint32_t i = 0; i < delta->changes.count; i++) {
        struct exec_env_change change = delta->changes.items[i];
        const char *entry =
            exec_tree_text(&report->tree, change.after ? change.after : change.before);

        if (is_about(entry, variable))
            print_change(report, change, 0);
        else if (!is_bookkeeping(entry) && shown++ < report->top)
            print_change(report, change, report->top == UINT32_MAX ? 0 : ENTRY_LIMIT);
    }
    report_more(report, 6, shown);
}

static void print_step(struct report *report, uint32_t node, struct chain_view view)
{
    const struct exec_process *process = exec_tree_process(&report->tree, node);
    const struct exec_node *exec = exec_tree_node(&report->tree, node);

    report_say(report, STYLE_WARNING, node == view.blamed ? "> " : "  ");
    report_exec(report, node);
    if (view.outcomes && (process->running == node || exec->result != 0)) {
        buffer_add_char(&report->out, ' ');
        report_outcome(report, node, process);
    }
    if (exec->link == TW_LINK_BECOME)
        report_say(report, STYLE_FAINT, " (same process)");
    buffer_add_char(&report->out, '\n');
}

static void write_changes(struct report *report, const struct exec_env_delta *delta, uint32_t cwd)
{
    struct buffer *out = &report->out;

    json_write_open(out, "changed", '{');
    report_json_text(report, "cwd", cwd);
    json_write_open(out, "env", '[');
    for (uint32_t i = 0; i < delta->changes.count; i++) {
        json_write_open(out, NULL, '{');
        report_json_text(report, "before", delta->changes.items[i].before);
        report_json_text(report, "after", delta->changes.items[i].after);
        json_write_close(out, '}');
    }
    buffer_add_string(out, "]}");
}

static void write_step(struct report *report, uint32_t node)
{
    const struct exec_process *process = exec_tree_process(&report->tree, node);
    const struct exec_node *exec = exec_tree_node(&report->tree, node);

    json_write_open(&report->out, NULL, '{');
    report_json_exec_members(report, node);
    if (exec->parent)
        json_write_string(&report->out, "link", exec->link == TW_LINK_BECOME ? "become" : "spawn");
    report_json_list(report, "argv", exec->argv);
    report_json_text(report, "cwd", exec->cwd);
    if (process->running == node || exec->result != 0)
        report_json_outcome(report, node, process);
}

bool chain_print(struct report *report, uint32_t node, struct chain_view view)
{
    struct exec_env_delta delta = {0};
    uint32_t length;
    uint32_t *chain = exec_tree_chain(&report->tree, node, &length);
    bool ok = chain != NULL;

    if (report->json)
        json_write_open(&report->out, "chain", '[');
    for (uint32_t i = 0; ok && i < length; i++) {
        i = report->json ? i : report_skip_middle(report, i, length);

        const struct exec_node *step = exec_tree_node(&report->tree, chain[i]);
        const struct exec_node *next = exec_tree_node(&report->tree, chain[i + (i + 1 < length)]);
        uint32_t cwd = next->cwd != step->cwd ? next->cwd : 0;

        ok = exec_env_compare(&delta, &report->tree.store, step->env, next->env);
        if (report->json) {
            write_step(report, chain[i]);
            if (next != step)
                write_changes(report, &delta, cwd);
            json_write_close(&report->out, '}');
        } else {
            print_step(report, chain[i], view);
            if (!view.outcomes)
                print_changes(report, &delta, cwd, view.variable);
        }
    }
    if (report->json)
        json_write_close(&report->out, ']');
    free(delta.changes.items);
    free(chain);
    return ok;
}
