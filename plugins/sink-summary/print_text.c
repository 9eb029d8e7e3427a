#include "print.h"

#include <inttypes.h>

#include "common/text.h"

static const struct description unknown = {"-"};

static void print_heading(struct report *report, const char *title, const char *columns)
{
    report_say(report, STYLE_STRONG, "\n%s\n", title);
    report_say(report, STYLE_FAINT, "%s\n", columns);
}

static double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static void print_totals(struct report *report, const struct profile *profile)
{
    uint64_t wall_ns = report->tree.span_ns;

    report_say(report, STYLE_STRONG, "%s wall", describe_duration(wall_ns).text);
    if (profile->total.has_cpu)
        report_say(report, STYLE_PLAIN, ", %s CPU, parallelism %.2f",
                   describe_duration(profile->total.cpu_ns).text,
                   share_of(profile->total.cpu_ns, wall_ns));
    buffer_add_char(&report->out, '\n');
    report_count(report, profile->total.count, "exec");
    report_say(report, STYLE_PLAIN, " (and %" PRIu32 " failed) in ", profile->failed_execs);
    report_count(report, report->tree.processes.count - 1, "process");
    report_say(report, STYLE_PLAIN, "; %.2f running at a time; serial for %.0f%% of the time\n",
               share_of(profile->total.self_ns, wall_ns),
               100 * share_of(profile->serial_ns, wall_ns));
}

static void print_cost(struct report *report, const struct profile *profile,
                       const struct cost *cost)
{
    report_say(report, STYLE_PLAIN, "%9s %5.0f%% %9s %9s  ", describe_duration(cost->self_ns).text,
               100 * share_of(cost->self_ns, profile->total.self_ns),
               (cost->has_cpu ? describe_duration(cost->cpu_ns) : unknown).text,
               (cost->max_rss_kb ? describe_size(cost->max_rss_kb * 1024) : unknown).text);
}

static void print_costs(struct report *report, const struct profile *profile)
{
    print_heading(report, "Programs", "     self  share       CPU    memory  count  program");
    for (uint32_t i = 0; i < report_limit(report, profile->programs.count); i++) {
        const struct cost *cost = &profile->programs.items[i];

        print_cost(report, profile, cost);
        report_say(report, STYLE_PLAIN, "%5" PRIu32 "  ", cost->count);
        report_text(report, exec_tree_node(&report->tree, cost->node)->program);
        buffer_add_char(&report->out, '\n');
    }
    report_more(report, 2, profile->programs.count);

    print_heading(report, "Slowest steps", "     self  share       CPU    memory  step");
    for (uint32_t i = 0; i < report_limit(report, profile->steps.count); i++) {
        print_cost(report, profile, &profile->steps.items[i]);
        report_exec(report, profile->steps.items[i].node);
        buffer_add_char(&report->out, '\n');
    }
}

static void print_period(struct report *report, uint64_t start_ns, uint64_t end_ns)
{
    report_say(report, STYLE_PLAIN, "%9s %9s ", describe_duration(start_ns).text,
               describe_duration(end_ns - start_ns).text);
}

static void print_stretches(struct report *report, const struct profile *profile)
{
    print_heading(report, "Serial stretches", "     from       for  steps  mostly in");
    for (uint32_t i = 0; i < report_limit(report, profile->stretches.count); i++) {
        const struct stretch *stretch = &profile->stretches.items[i];

        print_period(report, stretch->start_ns, stretch->end_ns);
        report_say(report, STYLE_PLAIN, "%6" PRIu32 "  ", stretch->steps);
        if (stretch->node)
            report_exec(report, stretch->node);
        buffer_add_string(&report->out, stretch->node ? "\n" : "-\n");
    }
    report_more(report, 2, profile->stretches.count);
}

static void print_chain(struct report *report, const struct profile *profile, const uint32_t *chain,
                        uint32_t length)
{
    print_heading(report, "The chain that ended last", "     from       for      self  step");
    for (uint32_t i = 0; i < length; i++) {
        i = report_skip_middle(report, i, length);

        const struct exec_node *node = exec_tree_node(&report->tree, chain[i]);
        print_period(report, node->start_ns, node->end_ns);
        report_say(report, STYLE_PLAIN, "%9s  ",
                   describe_duration(profile->costs[chain[i]].self_ns).text);
        report_exec(report, chain[i]);
        buffer_add_char(&report->out, '\n');
    }
}

static void print_lookups(struct report *report, const struct profile *profile)
{
    print_heading(report, "Failed PATH lookups", "   misses  searches  name");
    for (uint32_t i = 0; i < report_limit(report, profile->lookups.count); i++) {
        const struct lookup *lookup = &profile->lookups.items[i];

        report_say(report, STYLE_PLAIN, "%9" PRIu32 " %9" PRIu32 "  ", lookup->misses,
                   lookup->searches);
        text_escape(&report->out, lookup->name, strlen(lookup->name));
        if (lookup->found == 0)
            report_say(report, STYLE_WARNING, " (never found)");
        buffer_add_char(&report->out, '\n');
    }
    report_more(report, 2, profile->lookups.count);
}

void profile_print_text(struct report *report, const struct profile *profile, const uint32_t *chain,
                        uint32_t length)
{
    if (profile->total.count == 0) {
        report_say(report, STYLE_PLAIN, "No program ran.\n");
    } else {
        print_totals(report, profile);
        print_costs(report, profile);
        if (profile->stretches.count > 0)
            print_stretches(report, profile);
        print_chain(report, profile, chain, length);
    }
    if (profile->lookups.count > 0)
        print_lookups(report, profile);
}
