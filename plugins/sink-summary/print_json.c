#include "print.h"

static void write_cost(struct tw_buffer *out, const struct cost *cost)
{
    tw_json_write_uint(out, "self_ns", cost->self_ns);
    if (cost->has_cpu)
        tw_json_write_uint(out, "cpu_ns", cost->cpu_ns);
    if (cost->max_rss_kb)
        tw_json_write_uint(out, "max_rss_kb", cost->max_rss_kb);
}

static void write_period(struct tw_buffer *out, uint64_t start_ns, uint64_t end_ns)
{
    tw_json_write_uint(out, "start_ns", start_ns);
    tw_json_write_uint(out, "duration_ns", end_ns - start_ns);
}

static void write_step(struct tw_report *report, const struct profile *profile, uint32_t index)
{
    const struct cost *cost = &profile->costs[index];
    const struct tw_exec_node *node = tw_exec_tree_node(&report->tree, index);

    tw_json_write_open(&report->out, NULL, '{');
    tw_report_json_exec_members(report, index);
    write_period(&report->out, node->start_ns, node->end_ns);
    write_cost(&report->out, cost);
    tw_json_write_close(&report->out, '}');
}

static void write_totals(struct tw_report *report, const struct profile *profile)
{
    struct tw_buffer *out = &report->out;
    double wall_ns = (double)report->tree.span_ns;

    tw_json_write_uint(out, "wall_ns", report->tree.span_ns);
    write_cost(out, &profile->total);
    if (wall_ns > 0 && profile->total.has_cpu)
        tw_json_write_real(out, "parallelism", (double)profile->total.cpu_ns / wall_ns);
    if (wall_ns > 0)
        tw_json_write_real(out, "concurrency", (double)profile->total.self_ns / wall_ns);
    tw_json_write_uint(out, "serial_ns", profile->serial_ns);
    tw_json_write_uint(out, "execs", profile->steps.count);
    tw_json_write_uint(out, "failed_execs", profile->failed_execs);
    tw_json_write_uint(out, "processes", report->tree.processes.count - 1);
}

static void write_programs(struct tw_report *report, const struct profile *profile)
{
    tw_json_write_open(&report->out, "programs", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, profile->programs.count); i++) {
        const struct program *program = &profile->programs.items[i];

        tw_json_write_open(&report->out, NULL, '{');
        tw_report_json_text(report, "program",
                            tw_exec_tree_node(&report->tree, program->node)->program);
        tw_json_write_uint(&report->out, "count", program->count);
        write_cost(&report->out, &program->cost);
        tw_json_write_close(&report->out, '}');
    }
    tw_json_write_close(&report->out, ']');
}

static void write_stretches(struct tw_report *report, const struct profile *profile)
{
    tw_json_write_open(&report->out, "serial_stretches", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, profile->stretches.count); i++) {
        const struct stretch *stretch = &profile->stretches.items[i];

        tw_json_write_open(&report->out, NULL, '{');
        write_period(&report->out, stretch->start_ns, stretch->end_ns);
        tw_json_write_uint(&report->out, "steps", stretch->steps);
        tw_report_json_exec(report, "mostly_in", stretch->node);
        tw_json_write_close(&report->out, '}');
    }
    tw_json_write_close(&report->out, ']');
}

static void write_lookups(struct tw_report *report, const struct profile *profile)
{
    tw_json_write_open(&report->out, "failed_lookups", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, profile->lookups.count); i++) {
        const struct lookup *lookup = &profile->lookups.items[i];

        tw_json_write_open(&report->out, NULL, '{');
        tw_json_write_string(&report->out, "name", lookup->name);
        tw_json_write_uint(&report->out, "misses", lookup->misses);
        tw_json_write_uint(&report->out, "searches", lookup->searches);
        tw_json_write_uint(&report->out, "found", lookup->found);
        tw_json_write_close(&report->out, '}');
    }
    tw_json_write_close(&report->out, ']');
}

void profile_print_json(struct tw_report *report, const struct profile *profile,
                        const uint32_t *chain, uint32_t length)
{
    write_totals(report, profile);
    write_programs(report, profile);
    tw_json_write_open(&report->out, "slowest", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, profile->steps.count); i++)
        write_step(report, profile, profile->steps.items[i]);
    tw_json_write_close(&report->out, ']');
    write_stretches(report, profile);
    tw_json_write_open(&report->out, "last_chain", '[');
    for (uint32_t i = 0; i < length; i++)
        write_step(report, profile, chain[i]);
    tw_json_write_close(&report->out, ']');
    write_lookups(report, profile);
}
