#include "answer/print.h"

#include "answer/causes.h"

#include <tracewire/sdk/text/text.h>

#include <inttypes.h>

/* So many tools that gave no graph get a caveat of their own. */
#define MAX_CAVEATS    3
#define NAMES_IN_A_ROW 3

/* With more findings than this, a cause shows the line to add for the first alone. */
#define LINES_SHOWN 3

#define INDENT "         "

static const struct {
    const char *name;
    const char *words;
} reasons[UNCHECKED_REASONS] = {
    [UNCHECKED_OTHER_TOOL] = {"other-tool",
                              "checked only for overlaps: neither GNU make nor ninja ran them"},
    [UNCHECKED_NO_GRAPH] = {"no-graph", "checked only for overlaps: their tool gave no graph"},
    [UNCHECKED_CHANGED] = {"changed", "not checked: a build file has changed since the run"},
    [UNCHECKED_READ_DIFFERENTLY] =
        {"read-differently",
         "not checked: a $(shell) or a variable may have given the build another graph"},
    [UNCHECKED_NO_TARGET] = {"no-target", "checked only for overlaps: they fit no target"},
    [UNCHECKED_FORCED] = {"forced", "not checked for missing inputs: their recipes always start, "
                                    "and decide for themselves what to do"},
    [UNCHECKED_WILDCARD] =
        {"wildcard",
         "not checked for races: a wildcard may not have matched their inputs before the build"},
    [UNCHECKED_POOL] =
        {"pool", "not checked for races: only a pool may keep them from writing one file at once"},
};

struct printer {
    struct tw_file_report *files;
    struct tw_report *report;
    const struct tw_steps *steps;
    const struct baseline *baseline;
    struct tw_buffer text;
};

static const char *kind_of(const struct problem *problem)
{
    return problem->kind == PROBLEM_MISSING ? "missing" : "race";
}

static const char *take_text(struct printer *printer)
{
    const char *text = tw_buffer_string(&printer->text);

    printer->report->out.failed |= printer->text.failed;
    printer->text.length = 0;
    return text;
}

/* Where no graph names the target, the step's output does, or else the step. */
static const char *name_target(const struct printer *printer, const struct problem *problem)
{
    struct tw_exec_tree *tree = &printer->report->tree;
    const struct tw_step_node *step =
        &printer->steps->nodes[printer->steps->nodes[problem->reader].step];

    if (problem->build)
        return graph_name(&problem->build->graph, problem->target);
    return tw_exec_tree_text(tree, step->output
                                       ? printer->files->accesses.files.items[step->output].path
                                       : tw_exec_tree_add_name(tree, step->title));
}

/* Which of two jobs writes a file second is a matter of chance, so those go by the file alone. */
static const char *fingerprint(struct printer *printer, const struct problem *problem)
{
    const char *project = printer->files->places.project;

    tw_buffer_printf(&printer->text, "%s ", kind_of(problem));
    tw_place_add_relative(&printer->text, project,
                          tw_exec_tree_text(&printer->report->tree, problem->path));
    if (problem->kind > PROBLEM_WRITE) {
        tw_buffer_add_string(&printer->text, " for ");
        tw_place_add_relative(&printer->text, project,
                              problem->build ? graph_path(&problem->build->graph, problem->target)
                                             : name_target(printer, problem));
    }
    return take_text(printer);
}

static const char *make_line(struct printer *printer, const struct problem *problem)
{
    causes_add_line(&printer->text, problem, &printer->report->tree);
    return take_text(printer);
}

static void write_finding(struct printer *printer, const struct finding *finding)
{
    static const char *const races[] = {"rule", "write", "folder", "read"};
    const struct problem *problem = finding->problem;
    struct tw_report *report = printer->report;
    const char *advice = causes_advise(finding);

    tw_json_write_open(&report->out, NULL, '{');
    tw_json_write_string(&report->out, "kind", kind_of(problem));
    tw_json_write_string(&report->out, "target", name_target(printer, problem));
    tw_report_json_text(report, "file", problem->path);
    tw_json_write_uint(&report->out, "cause", finding->cause);
    if (problem->build) {
        tw_json_write_string(&report->out, "directory", problem->build->graph.directory);
        tw_json_write_string(&report->out, "add", make_line(printer, problem));
    }
    if (advice)
        tw_json_write_string(&report->out, "advice", advice);
    tw_report_json_exec(report, "reader", problem->reader);
    tw_report_json_exec(report, "writer", problem->writer);
    if (problem->kind != PROBLEM_MISSING) {
        tw_json_write_string(&report->out, "race", races[problem->kind]);
        tw_json_write_bool(&report->out, "overlapped", problem->overlapped);
    }
    baseline_write(printer->baseline, report, fingerprint(printer, problem));
    tw_json_write_close(&report->out, '}');
}

/* The targets or the files of one cause, each once. Returns how many there are. */
static uint32_t print_names(struct printer *printer, const struct finding *findings, uint32_t count,
                            bool of_files)
{
    struct tw_report *report = printer->report;
    uint32_t limit = report->top == UINT32_MAX ? count : NAMES_IN_A_ROW;
    struct tw_idmap seen = {0};

    for (uint32_t i = 0; i < count; i++) {
        const struct problem *problem = findings[i].problem;
        uint64_t key = of_files         ? problem->path
                       : problem->build ? tw_idmap_key(problem->build->node, problem->target)
                                        : problem->reader;

        if (tw_idmap_get(&seen, key))
            continue;
        report->out.failed |= tw_idmap_put(&seen, key, 1) < 0;
        if (seen.count > limit)
            continue;
        tw_buffer_add_string(&report->out, seen.count > 1 ? ", " : "");
        if (of_files)
            tw_file_report_path(printer->files, tw_exec_tree_text(&report->tree, problem->path));
        else if (problem->build)
            tw_report_quoted(report, name_target(printer, problem),
                             strlen(name_target(printer, problem)));
        else
            tw_report_exec(report, problem->reader);
    }
    count = seen.count;
    if (count > limit)
        tw_report_say(report, TW_STYLE_PLAIN, " and %" PRIu32 " more", count - limit);
    tw_idmap_finish(&seen);
    return count;
}

static void print_sentence(struct printer *printer, const struct finding *findings, uint32_t count)
{
    static const char *const verbs[][2] = {
        [PROBLEM_WRITE] = {" writes ", " write "},
        [PROBLEM_FOLDER] = {" writes into ", " write into "},
        [PROBLEM_READ] = {" reads ", " read "},
        [PROBLEM_MISSING] = {" reads ", " read "},
    };
    const struct problem *problem = findings->problem;
    struct tw_report *report = printer->report;
    bool are_many = print_names(printer, findings, count, false) > 1;
    const char *other =
        problem->kind <= PROBLEM_WRITE ? graph_name(&problem->build->graph, problem->input) : "";

    if (problem->kind == PROBLEM_RUNS_TWICE) {
        tw_buffer_add_string(&report->out, " and ");
        tw_report_quoted(report, other, strlen(other));
        tw_buffer_add_string(&report->out, " have one recipe, which can run for both at once");
        return;
    }
    tw_buffer_add_string(&report->out, verbs[problem->kind][are_many]);

    bool has_many = print_names(printer, findings, count, true) > 1;
    if (problem->kind == PROBLEM_MISSING) {
        tw_report_say(report, TW_STYLE_PLAIN, ", and %s not rebuilt when %s",
                      are_many ? "are" : "is", has_many ? "those change" : "that changes");
    } else if (problem->kind == PROBLEM_WRITE) {
        tw_buffer_add_string(&report->out, ", and so does ");
        tw_report_quoted(report, other, strlen(other));
        tw_buffer_add_string(&report->out, ", in no fixed order");
    } else if (!problem->build) {
        tw_buffer_add_string(&report->out, " alongside ");
        tw_report_exec(report, problem->writer);
        tw_buffer_add_string(&report->out, ", which writes it");
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, ", and %s not wait for ", are_many ? "do" : "does");
        if (problem->writer && !has_many)
            tw_report_exec(report, problem->writer);
        tw_buffer_add_string(&report->out, has_many           ? "the jobs that make them"
                                           : !problem->writer ? "the rule that makes it"
                                           : problem->kind == PROBLEM_FOLDER ? " to make it"
                                                                             : " to write it");
    }
}

static void print_line(struct printer *printer, const struct problem *problem, uint32_t more)
{
    struct tw_report *report = printer->report;

    if (!problem->build)
        return;
    tw_report_say(report, TW_STYLE_FAINT, INDENT "add");
    if (strcmp(problem->build->graph.directory, printer->files->places.project) != 0) {
        tw_report_say(report, TW_STYLE_FAINT, " in ");
        tw_file_report_path(printer->files, problem->build->graph.directory);
    }
    tw_report_say(report, TW_STYLE_FAINT, ":  ");

    const char *line = make_line(printer, problem);
    tw_report_traced(report, line, strlen(line));
    if (more)
        tw_report_say(report, TW_STYLE_FAINT, "  (and %" PRIu32 " more like it)", more);
    tw_buffer_add_char(&report->out, '\n');
}

static void print_cause(struct printer *printer, const struct finding *findings, uint32_t count)
{
    const struct problem *problem = findings->problem;
    struct tw_report *report = printer->report;
    const char *advice = causes_advise(findings);

    tw_report_say(report, TW_STYLE_REMOVED, "%-9s", kind_of(problem));
    print_sentence(printer, findings, count);
    tw_buffer_add_char(&report->out, '\n');
    if (advice)
        tw_report_say(report, TW_STYLE_PLAIN, INDENT "%s\n", advice);
    if (!problem->build || findings->cause_kind == CAUSE_NO_DEPFILE ||
        problem->build->text.generator == GENERATOR_CMAKE ||
        problem->build->text.generator == GENERATOR_MESON)
        return;

    uint32_t shown = count <= LINES_SHOWN ? count : 1;
    for (uint32_t i = 0; i < shown; i++)
        print_line(printer, findings[i].problem, count - shown);
}

static void print_findings(struct printer *printer, const struct finding *findings, uint32_t count)
{
    uint32_t shown = 0, known = 0;

    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && findings[end].cause == findings[start].cause)
            end++;
        if (findings[start].is_known) {
            known += end - start;
        } else if (shown++ < printer->report->top) {
            tw_buffer_add_string(&printer->report->out, shown == 1 ? "\n" : "");
            print_cause(printer, &findings[start], end - start);
        }
    }
    tw_report_more(printer->report, 0, shown);
    baseline_print_known(printer->report, known);
}

static void print_counts(struct tw_report *report, const struct problems *problems, uint32_t races,
                         uint32_t missing)
{
    uint32_t unchecked = 0;

    for (int i = 0; i < UNCHECKED_REASONS; i++)
        unchecked += problems->unchecked[i];
    if (races > 0)
        tw_report_count(report, races, "race");
    tw_buffer_add_string(&report->out, races > 0 && missing > 0 ? " and " : "");
    if (missing > 0)
        tw_report_count(report, missing, "missing input");
    if (races + missing == 0)
        tw_buffer_add_string(&report->out, problems->list.count ? "nothing new"
                                           : problems->checked  ? "no missing input and no race"
                                                                : "nothing found");
    tw_buffer_add_string(&report->out, ", with ");
    tw_report_count(report, problems->checked, "job");
    tw_report_say(report, TW_STYLE_PLAIN, " checked and %" PRIu32 " unchecked.\n", unchecked);
}

static void write_counts(struct tw_buffer *out, const struct problems *problems)
{
    tw_json_write_uint(out, "checked", problems->checked);
    tw_json_write_open(out, "unchecked", '[');
    for (int i = 0; i < UNCHECKED_REASONS; i++) {
        if (problems->unchecked[i] == 0)
            continue;
        tw_json_write_open(out, NULL, '{');
        tw_json_write_string(out, "reason", reasons[i].name);
        tw_json_write_uint(out, "count", problems->unchecked[i]);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

/* The jobs that a failure kept from running could hide a problem. */
static bool has_failed(const struct tw_exec_tree *tree)
{
    return tree->sources.count > 0 &&
           tw_exec_process_failed(&tree->processes.items[tree->sources.items[0].root]);
}

static void add_caveats(struct tw_report *report, const struct builds *builds,
                        const struct problems *problems)
{
    for (uint32_t i = 1, said = 0; i < report->tree.nodes.count && said < MAX_CAVEATS; i++) {
        const struct build *build = tw_idmap_get_ptr(&builds->by_node, i);
        const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, i);
        const char *cwd = tw_exec_tree_text(&report->tree, exec->cwd);

        if (!build || build->is_known)
            continue;
        tw_buffer_printf(&report->caveats, "%s in ",
                         tw_exec_tree_text(&report->tree, exec->program));
        tw_text_quote(&report->caveats, cwd, strlen(cwd));
        tw_buffer_add_string(&report->caveats, " gave no graph: ");
        tw_text_escape(&report->caveats, build->problem.data, build->problem.length);
        tw_buffer_add_char(&report->caveats, '\0');
        said++;
    }
    for (int i = 0; i < UNCHECKED_REASONS; i++)
        tw_report_caveat(report, problems->unchecked[i], "job", reasons[i].words);
    if (has_failed(&report->tree))
        tw_buffer_printf(&report->caveats, "the command failed, so some jobs may not have run%c",
                         0);
}

static int print_answer(struct printer *printer, const struct problems *problems,
                        struct finding *findings)
{
    struct tw_report *report = printer->report;
    uint32_t count = problems->list.count, races = 0, missing = 0;

    for (uint32_t i = 0; i < count; i++) {
        findings[i].problem = &problems->list.items[i];
        findings[i].is_known =
            baseline_has(printer->baseline, fingerprint(printer, findings[i].problem));
        *(findings[i].problem->kind == PROBLEM_MISSING ? &missing : &races) +=
            !findings[i].is_known;
    }
    if (causes_group(findings, count, &report->tree) < 0)
        return -ENOMEM;

    enum tw_verdict verdict =
        tw_report_verdict(report, races + missing > 0,
                          problems->checked == 0 || has_failed(&report->tree) ||
                              report->holes & (TW_HOLE_EXECS | TW_HOLE_DETAILS | TW_HOLE_FILES));
    if (!report->json) {
        print_counts(report, problems, races, missing);
        print_findings(printer, findings, count);
        return verdict;
    }
    write_counts(&report->out, problems);
    tw_json_write_open(&report->out, "problems", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++)
        write_finding(printer, &findings[i]);
    tw_json_write_close(&report->out, ']');
    return verdict;
}

int check_print(struct tw_file_report *files, const struct tw_steps *steps,
                const struct baseline *baseline)
{
    struct printer printer = {files, &files->report, steps, .baseline = baseline};
    struct problems problems = {0};
    struct builds builds;
    int result = builds_init(&builds, files, steps);

    if (result == 0 && (result = problems_find(&problems, &builds)) == 0) {
        struct finding *findings = calloc((size_t)problems.list.count + 1, sizeof(*findings));

        add_caveats(&files->report, &builds, &problems);
        result = findings ? print_answer(&printer, &problems, findings) : -ENOMEM;
        free(findings);
    }
    TW_ARRAY_FINISH(&problems.list);
    tw_buffer_finish(&printer.text);
    builds_finish(&builds);
    return result;
}
