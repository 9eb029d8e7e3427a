#include <tracewire/sdk/report/report.h>

void tw_report_json_text(struct tw_report *report, const char *key, uint32_t text)
{
    const char *bytes = tw_exec_tree_text(&report->tree, text);
    int state = tw_exec_store_state(&report->tree.store, text);
    struct tw_buffer *out = &report->out;

    if (state == TW_OK)
        tw_json_write_string(out, key, bytes);
    else if (state == TW_REDACTED)
        tw_json_write_redacted(out, key, bytes, strlen(bytes));
    if (state != TW_PARTIAL && state != TW_ERROR)
        return;
    tw_json_write_open(out, key, '{');
    if (state == TW_ERROR)
        tw_json_write_string(out, TW_JSON_FORM_ERROR, "unreadable");
    else
        tw_json_write_string(out, TW_JSON_FORM_PARTIAL, bytes);
    tw_json_write_close(out, '}');
}

void tw_report_json_list(struct tw_report *report, const char *key, uint32_t list)
{
    struct tw_exec_list words = tw_exec_tree_list(&report->tree, list);
    bool whole = words.state == TW_OK || words.state == TW_REDACTED;

    if (!list)
        return;
    if (!whole)
        tw_json_write_open(&report->out, key, '{');
    tw_json_write_open(&report->out, whole ? key : TW_JSON_FORM_PARTIAL, '[');
    for (uint32_t i = 0; i < words.count; i++)
        tw_report_json_text(report, NULL, words.items[i]);
    tw_buffer_add_string(&report->out, whole ? "]" : "]}");
}

void tw_report_json_exec_members(struct tw_report *report, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);

    tw_json_write_uint(&report->out, "id", exec->id);
    tw_json_write_int(&report->out, "pid", tw_exec_tree_process(&report->tree, node)->pid);
    tw_report_json_text(report, "program", exec->program);
    tw_report_json_text(report, "name", tw_exec_tree_add_name(&report->tree, node));
}

void tw_report_json_exec(struct tw_report *report, const char *key, uint32_t node)
{
    if (!node) {
        tw_json_write_null(&report->out, key);
        return;
    }
    tw_json_write_open(&report->out, key, '{');
    tw_report_json_exec_members(report, node);
    tw_json_write_close(&report->out, '}');
}

void tw_report_json_outcome(struct tw_report *report, uint32_t node,
                            const struct tw_exec_process *process)
{
    int32_t result = tw_exec_tree_node(&report->tree, node)->result;

    if (result != 0)
        tw_json_write_string(&report->out, "error", tw_describe_errno(result).text);
    else if (process->signal)
        tw_json_write_int(&report->out, "signal", process->signal);
    else if (process->exit_code >= 0)
        tw_json_write_int(&report->out, "exit_code", process->exit_code);
}
