#include "path.h"

#include <inttypes.h>

/* A smaller gain is within the error of the estimate. */
#define LEAST_SPEEDUP 1.1

static double find_speedup(const struct tw_report *report, const struct tw_critical_path *path)
{
    uint64_t wall_ns = report->tree.span_ns;

    return path->length_ns && path->length_ns < wall_ns ? (double)wall_ns / (double)path->length_ns
                                                        : 1;
}

static uint32_t output_of(const struct tw_file_report *files, const struct tw_steps *steps,
                          const struct tw_critical_step *step)
{
    return step->is_own_time ? 0
                             : files->accesses.files.items[steps->nodes[step->node].output].path;
}

static uint32_t title_of(const struct tw_steps *steps, const struct tw_critical_step *step)
{
    return step->is_own_time ? step->node : steps->nodes[step->node].title;
}

static void write_path(struct tw_file_report *files, const struct tw_steps *steps,
                       const struct tw_critical_path *path)
{
    struct tw_report *report = &files->report;

    tw_json_write_uint(&report->out, "critical_path_ns", path->length_ns);
    tw_json_write_real(&report->out, "best_speedup", find_speedup(report, path));
    tw_json_write_open(&report->out, "critical_path", '[');
    for (uint32_t i = 0; i < path->steps.count; i++) {
        const struct tw_critical_step *step = &path->steps.items[i];
        uint64_t start_ns = tw_exec_tree_node(&report->tree, step->node)->start_ns;

        tw_json_write_open(&report->out, NULL, '{');
        tw_report_json_exec_members(report, title_of(steps, step));
        tw_json_write_uint(&report->out, "start_ns", start_ns);
        tw_json_write_uint(&report->out, "duration_ns",
                           step->is_own_time ? step->length_ns
                                             : steps->nodes[step->node].end_ns - start_ns);
        tw_json_write_uint(&report->out, "path_ns", step->length_ns);
        tw_report_json_text(report, "output", output_of(files, steps, step));
        if (step->is_own_time)
            tw_json_write_bool(&report->out, "own_time", true);
        tw_json_write_close(&report->out, '}');
    }
    tw_json_write_close(&report->out, ']');
}

static void print_step(struct tw_file_report *files, const struct tw_steps *steps,
                       const struct tw_critical_path *path, const struct tw_critical_step *step)
{
    struct tw_report *report = &files->report;
    uint32_t output = output_of(files, steps, step);

    tw_report_say(report, TW_STYLE_PLAIN, "%s\t%s\t%.0f%%\t",
                  tw_describe_duration(tw_exec_tree_node(&report->tree, step->node)->start_ns).text,
                  tw_describe_duration(step->length_ns).text,
                  path->length_ns ? 100.0 * (double)step->length_ns / (double)path->length_ns : 0);
    tw_report_exec(report, title_of(steps, step));
    if (step->is_own_time)
        tw_report_say(report, TW_STYLE_FAINT, " itself");
    if (output) {
        tw_report_say(report, TW_STYLE_FAINT, " -> ");
        tw_file_report_path(files, tw_exec_tree_text(&report->tree, output));
    }
    tw_buffer_add_char(&report->out, '\n');
}

static int compare_lengths(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;

    return TW_ARRAY_ORDER(*b, *a);
}

/* Of a long path, the longest steps are shown, in the path's order. */
static int print_path(struct tw_file_report *files, const struct tw_steps *steps,
                      const struct tw_critical_path *path)
{
    struct tw_report *report = &files->report;
    uint32_t count = path->steps.count, limit = tw_report_limit(report, count), shown = 0;
    uint64_t *lengths = calloc((size_t)count + 1, sizeof(*lengths));
    uint64_t hidden_ns = 0;

    if (!lengths)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++)
        lengths[i] = path->steps.items[i].length_ns;
    qsort(lengths, count, sizeof(*lengths), compare_lengths);

    tw_report_say(report, TW_STYLE_STRONG, "\nThe critical path takes %s",
                  tw_describe_duration(path->length_ns).text);
    if (find_speedup(report, path) < LEAST_SPEEDUP)
        tw_report_say(report, TW_STYLE_PLAIN, ", so more cores would not make the run faster\n");
    else
        tw_report_say(report, TW_STYLE_PLAIN,
                      ", so more cores could make the run up to %.1f times as fast\n",
                      find_speedup(report, path));
    tw_report_table(report, "  >from\t>for\t>share\tstep");
    for (uint32_t i = 0; i < count; i++) {
        if (path->steps.items[i].length_ns >= lengths[limit - 1] && shown++ < limit)
            print_step(files, steps, path, &path->steps.items[i]);
        else
            hidden_ns += path->steps.items[i].length_ns;
    }
    tw_report_close(report);
    if (limit < count)
        tw_report_say(report, TW_STYLE_FAINT, "  ... and %" PRIu32 " shorter, for %s in all\n",
                      count - limit, tw_describe_duration(hidden_ns).text);
    free(lengths);
    return 0;
}

int path_print(struct tw_file_report *files, const struct speed *speed)
{
    if (!files->report.json)
        return print_path(files, &speed->steps, &speed->path);
    write_path(files, &speed->steps, &speed->path);
    return 0;
}
