#include "print.h"

#include <inttypes.h>

static const struct tw_description unknown = {"-"};

static void start_table(struct tw_report *report, const char *title, const char *columns)
{
    tw_report_heading(report, "%s", title);
    tw_report_table(report, columns);
}

static void end_table(struct tw_report *report, uint32_t rows)
{
    tw_report_close(report);
    tw_report_more(report, 2, rows);
}

static double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

void profile_print_totals(struct tw_report *report, const struct profile *profile)
{
    uint64_t wall_ns = report->tree.span_ns;

    tw_report_say(report, TW_STYLE_STRONG, "%s wall", tw_describe_duration(wall_ns).text);
    if (profile->total.has_cpu)
        tw_report_say(report, TW_STYLE_PLAIN, ", %s CPU, parallelism %.2f",
                      tw_describe_duration(profile->total.cpu_ns).text,
                      share_of(profile->total.cpu_ns, wall_ns));
    tw_buffer_add_char(&report->out, '\n');
    tw_report_count(report, profile->steps.count, "exec");
    tw_report_say(report, TW_STYLE_PLAIN, " (and %" PRIu32 " failed) in ", profile->failed_execs);
    tw_report_count(report, report->tree.processes.count - 1, "process");
    tw_report_say(
        report, TW_STYLE_PLAIN, "; %.2f running at a time; serial for %.0f%% of the time\n",
        share_of(profile->total.self_ns, wall_ns), 100 * share_of(profile->serial_ns, wall_ns));
}

static void print_cost(struct tw_report *report, const struct profile *profile,
                       const struct cost *cost)
{
    tw_report_say(
        report, TW_STYLE_PLAIN, "%s\t%.0f%%\t%s\t%s\t", tw_describe_duration(cost->self_ns).text,
        100 * share_of(cost->self_ns, profile->total.self_ns),
        (cost->has_cpu ? tw_describe_duration(cost->cpu_ns) : unknown).text,
        (cost->max_rss_kb ? tw_describe_size((uint64_t)cost->max_rss_kb * 1024) : unknown).text);
}

static void print_costs(struct tw_report *report, const struct profile *profile)
{
    start_table(report, "Programs", "  >self\t>share\t>CPU\t>memory\t>count\tprogram");
    for (uint32_t i = 0; i < tw_report_limit(report, profile->programs.count); i++) {
        const struct program *program = &profile->programs.items[i];

        print_cost(report, profile, &program->cost);
        tw_report_say(report, TW_STYLE_PLAIN, "%" PRIu32 "\t", program->count);
        tw_report_text(report, tw_exec_tree_node(&report->tree, program->node)->program);
        tw_buffer_add_char(&report->out, '\n');
    }
    end_table(report, profile->programs.count);

    start_table(report, "Slowest execs", "  >self\t>share\t>CPU\t>memory\tprogram");
    for (uint32_t i = 0; i < tw_report_limit(report, profile->steps.count); i++) {
        print_cost(report, profile, &profile->costs[profile->steps.items[i]]);
        tw_report_exec(report, profile->steps.items[i]);
        tw_buffer_add_char(&report->out, '\n');
    }
    tw_report_close(report);
}

static void print_period(struct tw_report *report, uint64_t start_ns, uint64_t end_ns)
{
    tw_report_say(report, TW_STYLE_PLAIN, "%s\t%s\t", tw_describe_duration(start_ns).text,
                  tw_describe_duration(end_ns - start_ns).text);
}

static void print_stretches(struct tw_report *report, const struct profile *profile)
{
    start_table(report, "Serial stretches", "  >from\t>for\t>execs\tmostly in");
    for (uint32_t i = 0; i < tw_report_limit(report, profile->stretches.count); i++) {
        const struct stretch *stretch = &profile->stretches.items[i];

        print_period(report, stretch->start_ns, stretch->end_ns);
        tw_report_say(report, TW_STYLE_PLAIN, "%" PRIu32 "\t", stretch->steps);
        if (stretch->node)
            tw_report_exec(report, stretch->node);
        tw_buffer_add_string(&report->out, stretch->node ? "\n" : "-\n");
    }
    end_table(report, profile->stretches.count);
}

static void print_chain(struct tw_report *report, const struct profile *profile,
                        const uint32_t *chain, uint32_t length)
{
    start_table(report, "The chain that ended last", "  >from\t>for\t>self\tprogram");
    for (uint32_t i = 0; i < length; i++) {
        i = tw_report_skip_middle(report, i, length);

        const struct tw_exec_node *node = tw_exec_tree_node(&report->tree, chain[i]);
        print_period(report, node->start_ns, node->end_ns);
        tw_report_say(report, TW_STYLE_PLAIN, "%s\t",
                      tw_describe_duration(profile->costs[chain[i]].self_ns).text);
        tw_report_exec(report, chain[i]);
        tw_buffer_add_char(&report->out, '\n');
    }
    tw_report_close(report);
}

static void print_lookups(struct tw_report *report, const struct profile *profile)
{
    start_table(report, "Failed PATH lookups", "  >misses\t>searches\tname");
    for (uint32_t i = 0; i < tw_report_limit(report, profile->lookups.count); i++) {
        const struct lookup *lookup = &profile->lookups.items[i];

        tw_report_say(report, TW_STYLE_PLAIN, "%" PRIu32 "\t%" PRIu32 "\t", lookup->misses,
                      lookup->searches);
        tw_report_traced(report, lookup->name, strlen(lookup->name));
        if (lookup->found == 0)
            tw_report_say(report, TW_STYLE_WARNING, " (never found)");
        tw_buffer_add_char(&report->out, '\n');
    }
    end_table(report, profile->lookups.count);
}

void profile_print_text(struct tw_report *report, const struct profile *profile,
                        const uint32_t *chain, uint32_t length)
{
    if (profile->steps.count == 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "No program ran.\n");
    } else {
        print_costs(report, profile);
        if (profile->stretches.count > 0)
            print_stretches(report, profile);
        if (length > 0)
            print_chain(report, profile, chain, length);
    }
    if (profile->lookups.count > 0)
        print_lookups(report, profile);
}
