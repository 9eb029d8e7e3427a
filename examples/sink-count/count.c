/* A report of how often each program ran, and how often it failed. */
#include <tracewire/sdk.h>

struct row {
    uint32_t program, runs, failures;
};

static int most_runs_first(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    int order = TW_ARRAY_ORDER(right->runs, left->runs);
    return order ? order : TW_ARRAY_ORDER(left->program, right->program);
}

static int count_create(struct tw_host *host, void **instance)
{
    return tw_report_create(host, sizeof(struct tw_report), 0, instance);
}

static int count_finish(void *instance)
{
    struct tw_report *report = instance;
    uint32_t texts = report->tree.store.texts.count + 1; /* equal names have equal numbers */
    struct row *rows = calloc(texts, sizeof(*rows));
    if (!rows)
        return -ENOMEM;
    tw_report_begin(report, "count");
    for (uint32_t i = 1; i < report->tree.nodes.count; i++) {
        const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, i);
        const struct tw_exec_process *process = tw_exec_tree_process(&report->tree, i);
        struct row *row = &rows[exec->program];
        row->program = exec->program;
        row->runs += exec->result == 0;
        row->failures += process->running == i && tw_exec_process_failed(process);
    }
    qsort(rows, texts, sizeof(*rows), most_runs_first);
    tw_report_say(report, TW_STYLE_FAINT, "  runs failed  program\n");
    for (uint32_t i = 0; i < tw_report_limit(report, texts) && rows[i].runs; i++) {
        tw_report_say(report, TW_STYLE_PLAIN, "%6u %6u  ", rows[i].runs, rows[i].failures);
        tw_report_text(report, rows[i].program); /* escapes it for the terminal */
        tw_buffer_add_char(&report->out, '\n');
    }
    free(rows);
    return tw_report_end(report, 0); /* adds the caveats, and writes it all */
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_option options[] = {TW_REPORT_OPTION_TOP};
    static const struct tw_plugin plugin = {
        TW_REPORT_HEAD,
        .name = "count",
        .summary = "Count each program's runs and failures.",
        .options = options,
        .option_count = 1,
        .create = count_create,
        .finish = count_finish,
    };
    return index == 0 ? &plugin : NULL;
}
