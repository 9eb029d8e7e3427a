/* Joins a step of the exec tree to the tasks of the scheduler's events, by pid and time. */
#include "kernel.h"

/* The node of an id; 0 if there is none. Ids rise with the nodes. */
static uint32_t find_node(const struct tw_exec_tree *tree, uint64_t id)
{
    uint32_t low = 1;

    for (uint32_t high = tree->nodes.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (tw_exec_tree_node(tree, middle)->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tree->nodes.count && tw_exec_tree_node(tree, low)->id == id ? low : 0;
}

/* The step's source, and when it ran on that source's clock; NULL if that is not known. */
static const struct delay_source *place_step(const struct kernel *kernel,
                                             const struct tw_exec_tree *tree, uint32_t node,
                                             struct delay_stretch *stretch)
{
    const struct tw_exec_node *step = tw_exec_tree_node(tree, node);

    for (uint32_t i = 0; i < kernel->anchors.count; i++) {
        const struct anchor *anchor = &kernel->anchors.items[i];
        uint32_t first = find_node(tree, anchor->id);

        if (first && tw_exec_tree_source(tree, first) == tw_exec_tree_source(tree, node)) {
            uint64_t shift = (uint64_t)anchor->time_ns - tw_exec_tree_node(tree, first)->start_ns;

            *stretch = (struct delay_stretch){(int64_t)(step->start_ns + shift),
                                              (int64_t)(step->end_ns + shift)};
            return anchor->source;
        }
    }
    return NULL;
}

static bool is_same_run(const struct delay_source *execs, const struct delay_source *tasks)
{
    return execs == tasks || (!execs->has_switches && *execs->clock.name &&
                              tw_source_clocks_same(&execs->clock, &tasks->clock));
}

/* Adds up how long its threads were in each state. Returns how many it had, or 0 if unknown. */
static uint32_t step_times(const struct kernel *kernel, const struct tw_exec_tree *tree,
                           uint32_t node, uint64_t *times)
{
    const struct tw_exec_node *step = tw_exec_tree_node(tree, node);
    const struct tw_exec_process *process = tw_exec_tree_process(tree, node);
    struct delay_stretch stretch;
    const struct delay_source *source =
        kernel->has_running_times ? place_step(kernel, tree, node, &stretch) : NULL;
    bool is_only_exec = process->running == node && step->link != TW_LINK_BECOME;
    uint32_t threads = 0;

    for (uint32_t number = source ? tw_idmap_get(&kernel->last_thread, process->pid) : 0; number;
         number = kernel->earlier_thread[number]) {
        const struct delay_task *task = delay_task(&kernel->delay, number);
        struct delay_stretch life = delay_task_life(task);

        if (!is_same_run(source, task->source) || life.end_ns <= stretch.start_ns ||
            life.start_ns >= stretch.end_ns)
            continue;
        if (!delay_task_is_followed(task))
            return 0;
        threads++;
        if (delay_times_within(task, stretch, times))
            continue;
        /* Its early phases are forgotten, but its whole life has only the fork besides. */
        if (!is_only_exec && life.start_ns < stretch.start_ns)
            return 0;
        for (enum delay_state state = 0; state < DELAY_ENDED; state++)
            times[state] += task->times[state];
    }
    return threads;
}

static void print_text(struct tw_report *report, const struct kernel *kernel, const uint32_t *nodes,
                       uint32_t count)
{
    bool has_table = false;

    for (uint32_t i = 0; i < tw_report_limit(report, count); i++) {
        uint64_t times[DELAY_ENDED] = {0};
        uint32_t threads = step_times(kernel, &report->tree, nodes[i], times);

        if (!threads)
            continue;
        if (!has_table) {
            tw_report_heading(report, "Where the slowest steps' time went");
            tw_report_table(report, "  >running\t>runnable\t>sleeping\t>blocked\tstep");
        }
        has_table = true;
        for (enum delay_state state = DELAY_RUNNING; state <= DELAY_BLOCKED; state++)
            tw_report_say(report, TW_STYLE_PLAIN, "%s\t", tw_describe_duration(times[state]).text);
        tw_report_exec(report, nodes[i]);
        if (threads > 1)
            tw_report_say(report, TW_STYLE_FAINT, " (%u threads together)", threads);
        if (times[DELAY_UNKNOWN])
            tw_report_say(report, TW_STYLE_WARNING, " (and %s unknown)",
                          tw_describe_duration(times[DELAY_UNKNOWN]).text);
        tw_buffer_add_char(&report->out, '\n');
    }
    if (has_table)
        tw_report_close(report);
}

static void print_json(struct tw_report *report, const struct kernel *kernel, const uint32_t *nodes,
                       uint32_t count)
{
    tw_json_write_open(&report->out, "step_times", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++) {
        uint64_t times[DELAY_ENDED] = {0};
        uint32_t threads = step_times(kernel, &report->tree, nodes[i], times);

        if (!threads)
            continue;
        tw_json_write_open(&report->out, NULL, '{');
        tw_report_json_exec_members(report, nodes[i]);
        delay_json_times(&report->out, times);
        tw_json_write_uint(&report->out, "threads", threads);
        tw_json_write_close(&report->out, '}');
    }
    tw_json_write_close(&report->out, ']');
}

void kernel_print_steps(struct tw_report *report, const struct kernel *kernel,
                        const uint32_t *nodes, uint32_t count)
{
    if (kernel->has_running_times)
        (report->json ? print_json : print_text)(report, kernel, nodes, count);
}
