#include "print.h"

static const char *const side_names[SIDES] = {"first", "second"};

static const char *const kind_names[] = {
    [CHANGE_VARIABLE] = "env",     [CHANGE_DIRECTORY] = "cwd",   [CHANGE_ARGUMENTS] = "argv",
    [CHANGE_ORDER] = "argv-order", [CHANGE_PROGRAM] = "program", [CHANGE_UNPAIRED] = "unpaired",
    [CHANGE_OUTCOME] = "outcome",  [CHANGE_FILE] = "file",       [CHANGE_LIMIT] = "limit",
    [CHANGE_CONTENT] = "content",
};

void write_pair(struct tw_report *report, const uint32_t nodes[SIDES])
{
    for (int side = 0; side < SIDES; side++) {
        const struct tw_exec_node *node = tw_exec_tree_node(&report->tree, nodes[side]);

        if (!nodes[side]) {
            tw_json_write_null(&report->out, side_names[side]);
            continue;
        }
        tw_json_write_open(&report->out, side_names[side], '{');
        tw_report_json_exec_members(report, nodes[side]);
        tw_report_json_list(report, "argv", node->argv);
        tw_report_json_outcome(report, nodes[side],
                               tw_exec_tree_process(&report->tree, nodes[side]));
        tw_report_json_exec(report, "parent", node->parent);
        tw_json_write_close(&report->out, '}');
    }
}

/* Leaves the object open. */
static void write_change(struct tw_report *report, const struct changes *changes,
                         const struct change *change)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "kind", kind_names[change->kind]);
    tw_report_json_text(report, "path", change->path);
    write_pair(report, change->nodes);
    for (int side = 0; side < SIDES && change->kind < CHANGE_UNPAIRED; side++) {
        tw_json_write_open(out, side == FIRST ? "removed" : "added", '[');
        for (uint32_t i = 0; i < change->words[side]; i++)
            tw_report_json_text(report, NULL, change_words(changes, change, side)[i]);
        tw_json_write_close(out, ']');
    }
    tw_json_write_uint(out, "times", change->times);
    tw_json_write_uint(out, "reached", change->reached);
    if (change->kind == CHANGE_UNPAIRED)
        tw_json_write_bool(out, "after_failure", change->after_failure);
}

static void write_cause(struct tw_report *report, const struct changes *changes,
                        const struct change *cause)
{
    uint32_t at = cause->next_effect;

    write_change(report, changes, cause);
    tw_json_write_open(&report->out, "effects", '[');
    for (uint32_t i = 0; at && i < report->top; i++) {
        write_change(report, changes, &changes->list.items[at - 1]);
        tw_json_write_close(&report->out, '}');
        at = changes->list.items[at - 1].next_effect;
    }
    tw_buffer_add_string(&report->out, "]}");
}

void changes_print_json(struct tw_report *report, const struct changes *changes)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_uint(out, "matched", changes->pairs);
    tw_json_write_open(out, "changes", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, changes->ranked.count); i++)
        write_cause(report, changes, &changes->list.items[changes->ranked.items[i]]);
    tw_json_write_close(out, ']');
    tw_json_write_open(out, "hidden", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, changes->hidden.count); i++)
        tw_report_json_text(report, NULL, changes->hidden.items[i]);
    tw_json_write_close(out, ']');
    if (changes->first_outcome[SECOND]) {
        tw_json_write_open(out, "first_different_outcome", '{');
        write_pair(report, changes->first_outcome);
        tw_json_write_close(out, '}');
    } else {
        tw_json_write_null(out, "first_different_outcome");
    }
}
