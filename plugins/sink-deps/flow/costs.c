#include "flow/costs.h"

#include <inttypes.h>

static const char *path_of(const struct tw_file_report *files, const struct tw_cost *cost)
{
    return tw_exec_tree_text(&files->report.tree, files->accesses.files.items[cost->file].path);
}

static void write_costs(struct tw_file_report *files, const struct tw_costs *costs)
{
    struct tw_buffer *out = &files->report.out;

    tw_json_write_uint(out, "cpu_ns", costs->cpu_ns);
    tw_json_write_open(out, "costs", '[');
    for (uint32_t i = 0; i < tw_report_limit(&files->report, costs->list.count); i++) {
        const struct tw_cost *cost = &costs->list.items[i];

        tw_json_write_open(out, NULL, '{');
        tw_json_write_string(out, "path", path_of(files, cost));
        tw_json_write_uint(out, "steps", cost->steps);
        tw_json_write_uint(out, "readers", cost->readers);
        tw_json_write_uint(out, "cpu_ns", cost->cpu_ns);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

static void print_costs(struct tw_file_report *files, const struct tw_costs *costs)
{
    struct tw_report *report = &files->report;

    if (costs->list.count == 0) {
        tw_report_heading(report, "No step read a source file");
        return;
    }
    tw_report_heading(report,
                      "What a change to each source file runs again, of %s of CPU time in all",
                      tw_describe_duration(costs->cpu_ns).text);
    tw_report_table(report, ">CPU\t>share\t>steps\t>read it\tfile");
    for (uint32_t i = 0; i < tw_report_limit(report, costs->list.count); i++) {
        const struct tw_cost *cost = &costs->list.items[i];

        tw_report_say(report, TW_STYLE_PLAIN, "%s\t%.0f%%\t%" PRIu32 "\t%" PRIu32 "\t",
                      tw_describe_duration(cost->cpu_ns).text,
                      costs->cpu_ns ? 100.0 * (double)cost->cpu_ns / (double)costs->cpu_ns : 0,
                      cost->steps, cost->readers);
        tw_file_report_path(files, path_of(files, cost));
        tw_buffer_add_char(&report->out, '\n');
    }
    tw_report_close(report);
    tw_report_more(report, 0, costs->list.count);
}

int costs_print(struct tw_file_report *files, const struct tw_steps *steps)
{
    struct tw_costs costs;
    int error = tw_costs_find(&costs, files, steps);

    if (error == 0) {
        tw_report_caveat(&files->report, costs.without_usage, "process",
                         "whose CPU time is not known");
        (files->report.json ? write_costs : print_costs)(files, &costs);
    }
    TW_ARRAY_FINISH(&costs.list);
    return error;
}
