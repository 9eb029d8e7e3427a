#include "print.h"

static const char *const side_names[SIDES] = {"first", "second"};

static const char *const kind_names[] = {
    [CHANGE_VARIABLE] = "env",     [CHANGE_DIRECTORY] = "cwd",   [CHANGE_ARGUMENTS] = "argv",
    [CHANGE_ORDER] = "argv-order", [CHANGE_PROGRAM] = "program", [CHANGE_UNPAIRED] = "unpaired",
    [CHANGE_OUTCOME] = "outcome",
};

static void write_pair(struct report *report, const uint32_t nodes[SIDES])
{
    for (int side = 0; side < SIDES; side++) {
        const struct exec_node *node = exec_tree_node(&report->tree, nodes[side]);

        if (!nodes[side]) {
            json_write_null(&report->out, side_names[side]);
            continue;
        }
        json_write_open(&report->out, side_names[side], '{');
        report_json_exec_members(report, nodes[side]);
        report_json_list(report, "argv", node->argv);
        report_json_outcome(report, nodes[side], exec_tree_process(&report->tree, nodes[side]));
        report_json_exec(report, "parent", node->parent);
        json_write_close(&report->out, '}');
    }
}

/* Leaves the object open. */
static void write_change(struct report *report, const struct changes *changes,
                         const struct change *change)
{
    struct buffer *out = &report->out;

    json_write_open(out, NULL, '{');
    json_write_string(out, "kind", kind_names[change->kind]);
    write_pair(report, change->nodes);
    for (int side = 0; side < SIDES && change->kind < CHANGE_UNPAIRED; side++) {
        json_write_open(out, side == GOOD ? "removed" : "added", '[');
        for (uint32_t i = 0; i < change->words[side]; i++)
            report_json_text(report, NULL, change_words(changes, change, side)[i]);
        json_write_close(out, ']');
    }
    json_write_uint(out, "times", change->times);
    json_write_uint(out, "reached", change->reached);
    if (change->kind == CHANGE_UNPAIRED)
        json_write_bool(out, "after_failure", change->after_failure);
}

static void write_cause(struct report *report, const struct changes *changes,
                        const struct change *cause)
{
    uint32_t at = cause->next_effect;

    write_change(report, changes, cause);
    json_write_open(&report->out, "effects", '[');
    for (uint32_t i = 0; at && i < report->top; i++) {
        write_change(report, changes, &changes->list.items[at - 1]);
        json_write_close(&report->out, '}');
        at = changes->list.items[at - 1].next_effect;
    }
    buffer_add_string(&report->out, "]}");
}

void changes_print_json(struct report *report, const struct changes *changes)
{
    struct buffer *out = &report->out;

    json_write_uint(out, "matched", changes->pairs);
    json_write_open(out, "changes", '[');
    for (uint32_t i = 0, shown = 0; i < changes->list.count && shown < report->top; i++) {
        if (!changes->list.items[i].cause) {
            write_cause(report, changes, &changes->list.items[i]);
            shown++;
        }
    }
    json_write_close(out, ']');
    if (changes->first_outcome[BAD]) {
        json_write_open(out, "first_different_outcome", '{');
        write_pair(report, changes->first_outcome);
        json_write_close(out, '}');
    } else {
        json_write_null(out, "first_different_outcome");
    }
}
