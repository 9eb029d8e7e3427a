#include "check/print.h"

#include "check/problems.h"
#include "rules/quote.h"

#include <tracewire/sdk/text/text.h>

struct printer {
    struct tw_file_report *files;
    struct tw_report *report;
    const struct tw_steps *steps;
    struct tw_buffer name, line;
};

static uint32_t path_of(const struct printer *printer, uint32_t file)
{
    return printer->files->accesses.files.items[file].path;
}

/* Where no graph names the target, the step's output does, or else the step. */
static const char *name_target(const struct printer *printer, const struct problem *problem)
{
    const struct tw_exec_tree *tree = &printer->report->tree;
    const struct tw_step_node *step =
        &printer->steps->nodes[printer->steps->nodes[problem->reader].step];

    if (problem->build)
        return graph_name(&problem->build->graph, problem->target);
    return tw_exec_tree_text(
        tree, step->output ? path_of(printer, step->output)
                           : tw_exec_tree_add_name(&printer->report->tree, step->title));
}

/* For make it is a whole rule. For ninja it is what to add to the target's own statement. */
static const char *make_line(struct printer *printer, const struct problem *problem)
{
    const struct graph *graph = &problem->build->graph;
    struct tw_buffer *line = &printer->line;

    tw_buffer_clear(&printer->name);
    tw_buffer_clear(line);
    if (problem->input)
        tw_buffer_add_string(&printer->name, graph_name(graph, problem->input));
    else
        tw_place_add_relative(&printer->name, graph->directory,
                              tw_exec_tree_text(&printer->report->tree, problem->path));
    if (problem->build->tool == TOOL_MAKE) {
        quote_for_make(line, graph_name(graph, problem->target));
        tw_buffer_add_string(line, problem->is_order_only ? ": | " : ": ");
        quote_for_make(line, tw_buffer_string(&printer->name));
    } else {
        tw_buffer_add_string(line, "build ");
        quote_for_ninja(line, graph_name(graph, problem->target));
        tw_buffer_add_string(line, problem->is_order_only ? ": ... || " : ": ... | ");
        quote_for_ninja(line, tw_buffer_string(&printer->name));
    }
    printer->report->out.failed |= line->failed || printer->name.failed;
    return tw_buffer_string(line);
}

static void write_problem(struct printer *printer, const struct problem *problem)
{
    struct tw_report *report = printer->report;

    tw_json_write_open(&report->out, NULL, '{');
    tw_json_write_string(&report->out, "kind", problem->kind == PROBLEM_RACE ? "race" : "missing");
    tw_json_write_string(&report->out, "target", name_target(printer, problem));
    tw_report_json_text(report, "file", problem->path);
    if (problem->build) {
        tw_json_write_string(&report->out, "directory", problem->build->graph.directory);
        tw_json_write_string(&report->out, "add", make_line(printer, problem));
    }
    tw_report_json_exec(report, "reader", problem->reader);
    tw_report_json_exec(report, "writer", problem->writer);
    if (problem->kind == PROBLEM_RACE)
        tw_json_write_bool(&report->out, "overlapped", problem->overlapped);
    tw_json_write_close(&report->out, '}');
}

static void print_problem(struct printer *printer, const struct problem *problem)
{
    struct tw_report *report = printer->report;
    const char *target = name_target(printer, problem);

    tw_report_say(report, TW_STYLE_REMOVED,
                  problem->kind == PROBLEM_RACE ? "race     " : "missing  ");
    if (problem->build)
        tw_text_quote(&report->out, target, strlen(target));
    else
        tw_report_exec(report, problem->reader);
    tw_buffer_add_string(&report->out, " reads ");
    tw_file_report_path(printer->files, tw_exec_tree_text(&report->tree, problem->path));
    if (problem->kind == PROBLEM_MISSING) {
        tw_buffer_add_string(&report->out, ", and is not rebuilt when that changes\n");
    } else if (!problem->writer) {
        tw_buffer_add_string(&report->out, ", and does not wait for the rule that makes it\n");
    } else {
        tw_buffer_add_string(&report->out,
                             problem->build ? ", and does not wait for " : " alongside ");
        tw_report_exec(report, problem->writer);
        tw_buffer_add_string(&report->out,
                             problem->build ? " to write it\n" : ", which writes it\n");
    }
    if (!problem->build)
        return;
    tw_report_say(report, TW_STYLE_FAINT, "         add");
    if (strcmp(problem->build->graph.directory, printer->files->places.project) != 0) {
        tw_report_say(report, TW_STYLE_FAINT, " in ");
        tw_file_report_path(printer->files, problem->build->graph.directory);
    }
    tw_report_say(report, TW_STYLE_FAINT, ":  ");

    const char *line = make_line(printer, problem);
    tw_text_escape(&report->out, line, strlen(line));
    tw_buffer_add_char(&report->out, '\n');
}

static void print_verdict(struct tw_report *report, const struct problems *problems, bool has_graph)
{
    uint32_t races = 0;

    while (races < problems->list.count && problems->list.items[races].kind == PROBLEM_RACE)
        races++;
    tw_report_style(report, TW_STYLE_STRONG);
    if (problems->list.count == 0)
        tw_buffer_add_string(&report->out,
                             has_graph ? "No missing input and no race" : "No overlap");
    if (races > 0)
        tw_report_count(report, races, "race");
    if (problems->list.count > races) {
        tw_buffer_add_string(&report->out, races > 0 ? " and " : "");
        tw_report_count(report, problems->list.count - races, "missing input");
    }
    tw_report_style(report, TW_STYLE_PLAIN);
    if (has_graph) {
        tw_buffer_add_string(&report->out, " in the ");
        tw_report_count(report, problems->checked, "job");
        tw_buffer_add_string(&report->out, " that made a target");
    }
    tw_buffer_add_string(&report->out, problems->list.count > 0 ? ".\n\n" : ".\n");
}

static void add_caveats(struct tw_report *report, const struct builds *builds,
                        const struct problems *problems)
{
    tw_report_caveat(report, builds->unknown > 1 ? builds->unknown : 0, "build tool",
                     "in all gave no graph");
    tw_report_caveat(report, problems->unmatched, "job",
                     "that fit no target, and so were checked only for overlaps");
    if (builds->known + builds->unknown == 0)
        tw_report_caveat_about(report, "missing inputs were not checked, only overlaps: neither ",
                               "make", " nor ninja built anything");
    else
        tw_report_caveat(report, problems->unchecked, "job",
                         "of tools other than make and ninja, checked only for overlaps");
}

int check_print(struct tw_file_report *files, const struct tw_steps *steps)
{
    struct tw_report *report = &files->report;
    struct printer printer = {.files = files, .report = report, .steps = steps};
    struct problems problems = {0};
    struct builds builds;
    int error = builds_init(&builds, files, steps);

    if (error == 0 && (error = problems_find(&problems, &builds)) == 0) {
        add_caveats(report, &builds, &problems);
        if (report->json) {
            tw_json_write_uint(&report->out, "checked", problems.checked);
            tw_json_write_open(&report->out, "problems", '[');
        } else {
            print_verdict(report, &problems, builds.known > 0);
        }
        for (uint32_t i = 0; i < tw_report_limit(report, problems.list.count); i++)
            (report->json ? write_problem : print_problem)(&printer, &problems.list.items[i]);
        if (report->json)
            tw_json_write_close(&report->out, ']');
        else
            tw_report_more(report, 0, problems.list.count);
        error = problems.list.count > 0;
    }
    TW_ARRAY_FINISH(&problems.list);
    tw_buffer_finish(&printer.name);
    tw_buffer_finish(&printer.line);
    builds_finish(&builds);
    return error;
}
