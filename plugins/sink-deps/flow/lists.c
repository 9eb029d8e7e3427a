/* The flow as text, as JSON and as rules for make. */
#include "flow/flow.h"

#include "names/quote.h"

#include <inttypes.h>

#define FILES_IN_A_ROW 4

static void print_step(struct flow *flow, const struct feed *feeds, uint32_t count)
{
    struct tw_report *report = &flow->files->report;
    const struct tw_step_node *step = &flow->steps->nodes[feeds->to];
    uint32_t limit = report->top == UINT32_MAX ? count : FILES_IN_A_ROW;

    tw_report_exec(report, step->title);
    if (step->output) {
        tw_report_say(report, TW_STYLE_FAINT, " -> ");
        tw_file_report_path(flow->files, flow_path(flow, step->output));
    }
    tw_report_say(report, TW_STYLE_FAINT, "\n  uses");
    for (uint32_t i = 0; i < count && i < limit; i++) {
        tw_buffer_add_string(&report->out, i > 0 ? ", " : " ");
        tw_file_report_path(flow->files, flow_path(flow, feeds[i].file));
        tw_report_say(
            report, TW_STYLE_FAINT, " (#%" PRIu64 ")",
            tw_exec_tree_node(&report->tree, flow->steps->nodes[feeds[i].from].title)->id);
    }
    if (count > limit)
        tw_report_say(report, TW_STYLE_FAINT, " and %" PRIu32 " more", count - limit);
    tw_buffer_add_char(&report->out, '\n');
}

/* The last steps come first, since those make what the build is for. */
int flow_print_text(struct flow *flow)
{
    struct tw_report *report = &flow->files->report;
    const struct feed *feeds = flow->feeds.items;
    uint32_t shown = 0;

    tw_report_style(report, TW_STYLE_STRONG);
    tw_report_count(report, flow->list.count, "step");
    tw_buffer_add_string(&report->out, ", with ");
    tw_report_count(report, flow->edges, "edge");
    tw_report_style(report, TW_STYLE_PLAIN);
    tw_buffer_add_string(&report->out, " from one that wrote a file to one that used it.\n");
    tw_buffer_add_string(&report->out, flow->edges ? "\n" : "");
    for (uint32_t end = flow->feeds.count, start = end; end > 0; end = start) {
        while (start > 0 && feeds[start - 1].to == feeds[end - 1].to)
            start--;
        if (shown++ < report->top)
            print_step(flow, &feeds[start], end - start);
    }
    tw_report_more(report, 0, shown);
    return 0;
}

static void write_files(struct flow *flow, const char *key, const uint32_t *files, uint32_t count)
{
    struct tw_buffer *out = &flow->files->report.out;

    tw_json_write_open(out, key, '[');
    for (uint32_t i = 0; i < count; i++)
        tw_json_write_string(out, NULL, flow_path(flow, files[i]));
    tw_json_write_close(out, ']');
}

static void write_edges(struct flow *flow)
{
    struct tw_report *report = &flow->files->report;
    const struct tw_step_node *nodes = flow->steps->nodes;
    const struct feed *feeds = flow->feeds.items;

    tw_json_write_open(&report->out, "edges", '[');
    for (uint32_t i = 0, shown = 0; i < flow->feeds.count && shown++ < report->top;) {
        struct feed first = feeds[i];

        tw_json_write_open(&report->out, NULL, '{');
        tw_json_write_uint(&report->out, "from",
                           tw_exec_tree_node(&report->tree, nodes[first.from].title)->id);
        tw_json_write_uint(&report->out, "to",
                           tw_exec_tree_node(&report->tree, nodes[first.to].title)->id);
        tw_json_write_open(&report->out, "files", '[');
        for (; i < flow->feeds.count && feeds[i].to == first.to && feeds[i].from == first.from; i++)
            tw_json_write_string(&report->out, NULL, flow_path(flow, feeds[i].file));
        tw_buffer_add_string(&report->out, "]}");
    }
    tw_json_write_close(&report->out, ']');
}

int flow_print_json(struct flow *flow)
{
    struct tw_report *report = &flow->files->report;

    tw_json_write_open(&report->out, "steps", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, flow->list.count); i++) {
        uint32_t step = flow->list.items[i];
        uint64_t start_ns = tw_exec_tree_node(&report->tree, step)->start_ns;

        if (flow_list_files(flow, step, false) < 0)
            return -ENOMEM;
        tw_json_write_open(&report->out, NULL, '{');
        tw_report_json_exec_members(report, flow->steps->nodes[step].title);
        tw_json_write_uint(&report->out, "start_ns", start_ns);
        tw_json_write_uint(&report->out, "duration_ns", flow->steps->nodes[step].end_ns - start_ns);
        write_files(flow, "inputs", flow->inputs.items, flow->inputs.count);
        write_files(flow, "outputs", flow->outputs.items, flow->outputs.count);
        tw_json_write_close(&report->out, '}');
    }
    tw_json_write_close(&report->out, ']');
    write_edges(flow);
    return 0;
}

/* Adds `before` and the name. If make cannot spell it, adds nothing and returns false. */
static bool add_name(struct flow *flow, const char *before, uint32_t file)
{
    struct tw_buffer *name = &flow->files->accesses.path, *out = &flow->files->report.out;

    tw_buffer_clear(name);
    tw_place_add_relative(name, flow->files->places.project, flow_path(flow, file));
    out->failed |= name->failed;
    if (!quote_suits_make(tw_buffer_string(name)))
        return false;
    tw_buffer_add_string(out, before);
    quote_for_make(out, name->data);
    return true;
}

/* A depfile is itself a makefile, and a rule for it would have make start again. */
static uint32_t print_rules(struct flow *flow, bool *is_source)
{
    struct tw_buffer *out = &flow->files->report.out;
    uint32_t unspelled = 0, targets = 0;

    for (uint32_t i = 0; i < flow->outputs.count && flow->inputs.count > 0; i++) {
        if (tw_accesses_kind(&flow->files->accesses, flow->outputs.items[i]) == TW_FILE_NOTE)
            continue;
        if (add_name(flow, targets ? " " : "", flow->outputs.items[i]))
            targets++;
        else
            unspelled++;
    }
    if (targets == 0)
        return unspelled;
    tw_buffer_add_char(out, ':');
    for (uint32_t i = 0; i < flow->inputs.count; i++) {
        uint32_t file = flow->inputs.items[i];

        unspelled += !add_name(flow, i > 0 ? " \\\n  " : " ", file);
        is_source[file] = !flow->files->accesses.files.items[file].version;
    }
    tw_buffer_add_char(out, '\n');
    return unspelled;
}

/* As with the compiler's -MP, each source gets an empty rule, so that it may be deleted. */
int flow_print_make(struct flow *flow)
{
    bool *is_source = calloc(flow->files->accesses.files.count, sizeof(*is_source));
    int error = is_source ? 0 : -ENOMEM;
    uint32_t unspelled = 0;

    for (uint32_t i = 0; error == 0 && i < flow->list.count; i++) {
        if (!flow->steps->nodes[flow->list.items[i]].is_scheduler &&
            (error = flow_list_files(flow, flow->list.items[i], true)) == 0)
            unspelled += print_rules(flow, is_source);
    }
    for (uint32_t i = 1; error == 0 && i < flow->files->accesses.files.count; i++) {
        if (is_source[i] && add_name(flow, "", i))
            tw_buffer_add_string(&flow->files->report.out, ":\n");
    }
    tw_report_caveat(&flow->files->report, unspelled, "file",
                     "left out, as make cannot spell the name");
    free(is_source);
    return error;
}
