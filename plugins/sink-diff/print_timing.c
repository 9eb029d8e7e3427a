#include "print.h"

static void write_step(struct tw_report *report, const struct timed_step *step)
{
    static const char *const keys[SIDES][2] = {{"first_ns", "first_cpu_ns"},
                                               {"second_ns", "second_cpu_ns"}};
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "name", tw_exec_tree_name(&report->tree, step->title).text);
    write_pair(report, step->nodes);
    for (int side = 0; side < SIDES; side++) {
        if (step->nodes[side]) {
            tw_json_write_int(out, keys[side][0], step->wall_ns[side]);
            tw_json_write_int(out, keys[side][1], step->cpu_ns[side]);
        } else {
            tw_json_write_null(out, keys[side][0]);
        }
    }
    tw_json_write_bool(out, "self_time", step->is_self_time);
    tw_json_write_close(out, '}');
}

static void print_step(struct tw_report *report, const struct timed_step *step)
{
    int64_t more_ns = step->wall_ns[SECOND] - step->wall_ns[FIRST];

    tw_report_say(report, more_ns > 0 ? TW_STYLE_REMOVED : TW_STYLE_ADDED, "%c%s",
                  more_ns > 0 ? '+' : '-', tw_describe_duration(llabs(more_ns)).text);
    for (int side = 0; side < SIDES; side++)
        tw_report_say(report, TW_STYLE_PLAIN, "\t%s",
                      step->nodes[side] ? tw_describe_duration(step->wall_ns[side]).text
                      : side == FIRST   ? "new"
                                        : "gone");
    tw_buffer_add_char(&report->out, '\t');
    tw_report_exec(report, step->title);
    tw_buffer_add_string(&report->out, step->is_self_time ? ", between its steps\n" : "\n");
}

void timing_print(struct tw_report *report, const struct timing *timing)
{
    uint32_t shown = tw_report_limit(report, timing->steps.count);

    if (report->json) {
        tw_json_write_int(&report->out, "first_wall_ns", timing->wall_ns[FIRST]);
        tw_json_write_int(&report->out, "second_wall_ns", timing->wall_ns[SECOND]);
        tw_json_write_uint(&report->out, "within_noise", timing->within_noise);
        tw_json_write_open(&report->out, "timing", '[');
        for (uint32_t i = 0; i < shown; i++)
            write_step(report, &timing->steps.items[i]);
        tw_json_write_close(&report->out, ']');
        return;
    }
    tw_report_say(report, TW_STYLE_STRONG, "The first run took %s, and the second %s.",
                  tw_describe_duration(timing->wall_ns[FIRST]).text,
                  tw_describe_duration(timing->wall_ns[SECOND]).text);
    tw_buffer_add_char(&report->out, '\n');
    if (shown) {
        tw_report_table(report, "  >change\t>first\t>second\tstep");
        for (uint32_t i = 0; i < shown; i++)
            print_step(report, &timing->steps.items[i]);
        tw_report_more(report, 0, timing->steps.count);
        tw_report_close(report);
    }
    tw_report_count(report, timing->within_noise, shown ? "other step" : "step");
    tw_buffer_add_string(&report->out, " took the same time, within the noise.\n\n");
}

enum tw_verdict timing_print_verdict(struct tw_report *report, const struct timing *timing,
                                     const struct changes *changes, double limit)
{
    uint32_t slower = 0;
    const char *doubt = NULL;

    for (uint32_t i = 0; i < timing->steps.count; i++)
        slower += timed_step_is_slower(&timing->steps.items[i], limit);
    if (changes->ended_differently)
        doubt = "one run failed where the other did not";
    if ((report->holes & TW_HOLE_EXECS) || report->tree.gaps.unfinished)
        doubt = "a trace is not whole";
    if (!changes->pairs)
        doubt = "the runs have no step in common";

    enum tw_verdict verdict = tw_report_verdict(report, slower || timing->growth > limit, doubt);
    if (report->json)
        return verdict;
    if (slower)
        tw_report_count(report, slower, "step");
    else
        tw_buffer_add_string(&report->out,
                             verdict == TW_VERDICT_FAIL ? "the whole run" : "nothing");
    tw_report_say(report, TW_STYLE_PLAIN, " got more than %g%% slower", limit * 100);
    if (verdict == TW_VERDICT_UNKNOWN)
        tw_report_say(report, TW_STYLE_PLAIN, ", but %s", doubt);
    tw_buffer_add_string(&report->out, ".\n\n");
    return verdict;
}
