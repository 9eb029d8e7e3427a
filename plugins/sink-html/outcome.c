/* The top of the page: why the run failed, or what would make it faster. */
#include "html.h"

#include "answers/speed/predict.h"

#define MOST_FAILURES 3

/* The step that an exec belongs to, by the id that the timeline has for it. */
static void write_step_id(struct html *html, uint32_t node)
{
    const struct tw_exec_tree *tree = &html->files.report.tree;

    while (node && !html->speed.plan.nodes[node].has_tasks)
        node = tw_exec_tree_node(tree, node)->parent;
    if (node && !html->speed.steps.nodes[node].has_steps)
        tw_json_write_uint(&html->files.report.out, "step", tw_exec_tree_node(tree, node)->id);
}

static void write_failure(struct html *html, const struct tw_failure *failure)
{
    struct tw_report *report = &html->files.report;
    const struct tw_exec_tree *tree = &report->tree;
    const char *words = tw_evidence_words(&html->evidence, tree, failure->speaker).text;
    const char *error = words ? tw_words_find_error(words) : NULL;

    tw_json_write_open(&report->out, NULL, '{');
    write_name(html, "name", failure->culprit);
    write_command(html, "command", failure->culprit);
    write_step_id(html, failure->culprit);
    tw_report_json_outcome(report, failure->culprit, &tree->processes.items[failure->process]);
    tw_json_write_bool(&report->out, "certain", tw_failure_is_certain(failure));
    if (failure->wait) {
        write_traced(html, "waiting", tw_exec_tree_text(tree, failure->wait->on), SIZE_MAX);
        write_path(html, "path", tw_exec_tree_text(tree, failure->wait->path));
    }
    if (words && *words)
        write_traced(html, "message", error ? error : words, MOST_MESSAGE_BYTES);
    tw_json_write_close(&report->out, '}');
}

static void write_words(struct html *html, const char *key, const struct finding *finding,
                        void (*add)(struct tw_buffer *, const struct finding *))
{
    add(&html->text, finding);
    tw_json_write_string(&html->files.report.out, key, tw_buffer_string(&html->text));
    tw_buffer_clear(&html->text);
}

static void write_finding(struct html *html, const struct finding *finding)
{
    struct tw_buffer *out = &html->files.report.out;

    tw_json_write_open(out, NULL, '{');
    write_name(html, "name", finding_exec(finding, &html->speed.plan));
    write_step_id(html, finding->node);
    tw_json_write_uint(out, "saving_ns", finding->saving_ns);
    write_words(html, "evidence", finding, finding_add_evidence);
    write_words(html, "advice", finding, finding_add_advice);
    tw_json_write_close(out, '}');
}

/* For 1, 2, 4 and so on, up to the number beyond which nothing is gained. */
static int write_predictions(struct html *html)
{
    struct tw_buffer *out = &html->files.report.out;
    struct job_limits limits;
    struct outcome outcome;

    if (predict_limits(&html->speed.plan, &limits) < 0)
        return -ENOMEM;
    tw_json_write_string(out, "assumes", PREDICTION_ASSUMES);
    tw_json_write_open(out, "predictions", '[');
    for (uint32_t jobs = 1; jobs / 2 < limits.useful; jobs *= 2) {
        if (predict(&html->speed.plan, jobs < limits.useful ? jobs : limits.useful, &outcome) < 0)
            return -ENOMEM;
        tw_json_write_open(out, NULL, '{');
        tw_json_write_uint(out, "jobs", jobs < limits.useful ? jobs : limits.useful);
        tw_json_write_uint(out, "wall_ns", outcome.wall_ns);
        tw_json_write_uint(out, "peak_memory_kb", outcome.peak_memory_kb);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
    return 0;
}

int write_outcome(struct html *html)
{
    struct tw_report *report = &html->files.report;
    const struct tw_exec_tree *tree = &report->tree;
    uint32_t root = 0, execs = 0;

    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        execs += tw_exec_tree_node(tree, i)->result == 0;
        root = tw_exec_tree_node(tree, i)->result == 0 ? i : root;
    }
    write_command(html, "command", root ? root : tree->nodes.count - 1);
    write_traced(html, "folder", html->files.places.project, SIZE_MAX);
    tw_json_write_uint(&report->out, "wall_ns", tree->span_ns);
    tw_json_write_uint(&report->out, "cpu_ns", html->speed.plan.nodes[0].cpu_ns);
    tw_json_write_uint(&report->out, "execs", execs);
    tw_json_write_string(&report->out, "status",
                         html->failures.list.count                               ? "failed"
                         : html->failures.unknown_roots || !html->failures.roots ? "unknown"
                                                                                 : "succeeded");
    tw_json_write_open(&report->out, "failures", '[');
    for (uint32_t i = 0; i < html->failures.list.count && i < MOST_FAILURES; i++)
        write_failure(html, &html->failures.list.items[i]);
    tw_json_write_close(&report->out, ']');
    if (!html->files.has_files)
        return 0;
    tw_json_write_uint(&report->out, "critical_path_ns", html->speed.path.length_ns);
    tw_json_write_open(&report->out, "findings", '[');
    for (uint32_t i = 0; i < html->speed.findings.list.count; i++)
        write_finding(html, &html->speed.findings.list.items[i]);
    tw_json_write_close(&report->out, ']');
    return html->speed.plan.has_build_tool ? write_predictions(html) : 0;
}
