#include "answers/speed/plan.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/exec/tools.h>

#include <sys/param.h>

/* A step that kept one core and this much of another busy is taken to need both. */
#define PART_OF_A_CORE 0.3

/* Time in which a step used no processor is put down to the tracer, up to this much a stop. */
#define LONGEST_STOP_NS (50 * TW_MICROSECOND)

struct planner {
    struct plan *plan;
    const struct tw_exec_tree *tree;
    const struct tw_order *order;
    struct tw_moments moments;
    TW_ARRAY(uint32_t) ended; /* children of a script that nothing waits for yet */
};

void plan_finish(struct plan *plan)
{
    schedule_finish(&plan->schedule);
    TW_ARRAY_FINISH(&plan->groups);
    free(plan->nodes);
}

static uint64_t start_of(const struct planner *planner, uint32_t node)
{
    return tw_exec_tree_node(planner->tree, node)->start_ns;
}

static uint64_t since(uint64_t earlier_ns, uint64_t later_ns)
{
    return later_ns - MIN(earlier_ns, later_ns);
}

static struct task *task_of(const struct planner *planner, uint32_t index)
{
    return &planner->plan->schedule.tasks.items[index];
}

static void add_usage(struct plan *plan, const struct tw_exec_tree *tree)
{
    struct plan_node *nodes = plan->nodes;

    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        const struct tw_exec_process *process = tw_exec_tree_process(tree, i);
        uint32_t parent = tw_exec_tree_node(tree, i)->parent;

        nodes[i].memory_kb += process->running == i ? process->max_rss_kb : 0;
        if (!plan->steps->nodes[parent].has_steps)
            nodes[parent].memory_kb = MAX(nodes[parent].memory_kb, nodes[i].memory_kb);
    }
    for (uint32_t i = 1; i < tree->processes.count; i++) {
        nodes[tree->processes.items[i].running].cpu_ns += tree->processes.items[i].cpu_ns;
        nodes[tree->processes.items[i].running].stops += tree->processes.items[i].stops;
    }
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        nodes[tw_exec_tree_node(tree, i)->parent].cpu_ns += nodes[i].cpu_ns;
        nodes[tw_exec_tree_node(tree, i)->parent].stops += nodes[i].stops;
    }
}

static int add_tasks(struct planner *planner, uint32_t index)
{
    struct plan *plan = planner->plan;
    const struct tw_exec_node *exec = tw_exec_tree_node(planner->tree, index);
    struct plan_node *node = &plan->nodes[index];
    struct task task = {.rank = exec->start_ns, .takes_kb = node->memory_kb, .slots = 1};

    node->has_tasks =
        index == 0 || (exec->result == 0 && plan->steps->nodes[exec->parent].has_steps);
    node->first_task = node->last_task =
        node->has_tasks ? plan->schedule.tasks.count : plan->nodes[exec->parent].last_task;
    if (!node->has_tasks)
        return 0;
    if (index == 0 || plan->steps->nodes[index].has_steps) {
        if (TW_ARRAY_ADD(&plan->schedule.tasks, task) < 0)
            return -ENOMEM;
        node->last_task++;
        task = (struct task){.rank = plan->steps->nodes[index].end_ns, .slots = 1};
    } else if (!planner->order->nodes[index].is_idle &&
               (task.length_ns = plan_length(plan, index)) > 0) {
        double cores = (double)node->cpu_ns / (double)task.length_ns + 1 - PART_OF_A_CORE;

        task.slots = (uint32_t)MAX(1, MIN(cores, UINT16_MAX));
        task.held_ns = MIN(since(node->cpu_ns, task.length_ns), node->stops * LONGEST_STOP_NS);
    }
    task.frees_kb = node->memory_kb;
    return TW_ARRAY_ADD(&plan->schedule.tasks, task);
}

/* How many ran at a time at most. */
static uint32_t find_peak(const struct planner *planner)
{
    uint32_t running = 0, peak = 0;

    for (uint32_t i = 0; i < planner->moments.list.count; i++) {
        running += planner->moments.list.items[i].is_start ? 1 : -1;
        peak = MAX(peak, running);
    }
    return peak;
}

/* Counts a job that ran after another for no reason, and returns its group; 0 without memory. */
static uint32_t join_group(struct planner *planner, uint32_t parent, uint32_t job)
{
    struct plan *plan = planner->plan;
    uint32_t *group = &plan->nodes[parent].group;

    if (!*group && TW_ARRAY_ADD(&plan->groups, (struct group){.node = parent}) < 0)
        return 0;
    if (!*group)
        *group = plan->groups.count;
    plan->groups.items[*group - 1].jobs += !plan->steps->nodes[job].has_steps &&
                                           !planner->order->nodes[job].blocks_tool &&
                                           planner->order->nodes[job].first_line == job;
    if (plan->groups.items[*group - 1].node == parent)
        plan->groups.items[*group - 1].length_ns += plan_length(plan, job);
    return *group;
}

/* Makes a job wait for its inputs, and for `gate`: the tool's start, or its latest $(shell). */
static int add_job(struct planner *planner, uint32_t tool, uint32_t job, uint32_t gate)
{
    const struct plan_node *nodes = planner->plan->nodes;
    struct schedule *schedule = &planner->plan->schedule;
    const struct tw_order *order = planner->order;

    for (uint32_t at = order->nodes[job].first_wait; at; at = order->waits.items[at].next) {
        const struct plan_node *producer = &nodes[order->waits.items[at].producer];

        if (producer->has_tasks &&
            schedule_add_wait(schedule, producer->last_task, nodes[job].first_task, 0) < 0)
            return -ENOMEM;
    }
    if (schedule_add_wait(schedule, gate, nodes[job].first_task, 0) < 0)
        return -ENOMEM;
    return schedule_add_wait(schedule, nodes[job].last_task, nodes[tool].last_task, 0);
}

/* Makes the job of a serial tool wait for the one before it, until a what-if lifts that. */
static int add_turn(struct planner *planner, uint32_t tool, uint32_t last, uint32_t job)
{
    struct plan *plan = planner->plan;
    uint32_t group = join_group(planner, tool, job);

    if (!group)
        return -ENOMEM;
    return last ? schedule_add_wait(&plan->schedule, plan->nodes[last].last_task,
                                    plan->nodes[job].first_task, group)
                : 0;
}

/* Only the time in which no job ran is known to be the tool's own. It goes with the next job. */
static int plan_tool(struct planner *planner, uint32_t tool, bool is_serial)
{
    struct plan *plan = planner->plan;
    const struct plan_node *own = &plan->nodes[tool];
    uint64_t now_ns = start_of(planner, tool);
    uint32_t running = 0, last = 0, gate = own->first_task;
    bool has_jobs = false; /* since the gate */
    bool sweeps = tw_tool_is(
        tw_exec_tree_text(planner->tree, tw_exec_tree_node(planner->tree, tool)->program),
        TW_TOOL_MAKE);

    plan->has_build_tool = true;
    for (uint32_t i = 0; i < planner->moments.list.count; i++) {
        struct tw_moment moment = planner->moments.list.items[i];

        if (moment.is_start) {
            task_of(planner, has_jobs ? plan->nodes[moment.node].first_task : gate)->length_ns +=
                running ? 0 : since(now_ns, moment.time_ns);
            if (add_job(planner, tool, moment.node, gate) < 0 ||
                (is_serial && add_turn(planner, tool, last, moment.node) < 0))
                return -ENOMEM;
            if (sweeps && planner->order->nodes[moment.node].first_line == moment.node)
                task_of(planner, plan->nodes[moment.node].first_task)->sweeper = own->first_task;
            last = moment.node;
            has_jobs = !planner->order->nodes[last].blocks_tool;
            gate = has_jobs ? gate : plan->nodes[last].last_task;
        }
        running += moment.is_start ? 1 : -1;
        now_ns = moment.time_ns;
    }
    task_of(planner, own->last_task)->length_ns = since(now_ns, plan->steps->nodes[tool].end_ns);
    return 0;
}

/* Whether two commands of a script look like turns of a loop. */
static bool are_alike(const struct planner *planner, uint32_t a, uint32_t b)
{
    const struct tw_exec_node *first = tw_exec_tree_node(planner->tree, a),
                              *second = tw_exec_tree_node(planner->tree, b);
    const struct tw_step_node *nodes = planner->plan->steps->nodes;

    return a && first->program == second->program && first->args != second->args &&
           nodes[a].writes && nodes[b].writes && !nodes[a].has_steps && !nodes[b].has_steps &&
           nodes[a].output != nodes[b].output && nodes[a].end_ns <= second->start_ns;
}

static int wait_for_ended(struct planner *planner, uint32_t task)
{
    struct plan *plan = planner->plan;

    while (planner->ended.count > 0) {
        if (schedule_add_wait(&plan->schedule,
                              plan->nodes[planner->ended.items[--planner->ended.count]].last_task,
                              task, 0) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* Makes `cursor` a new task for what the script did before it started `child`, which follows it. */
static int add_script_task(struct planner *planner, uint32_t *cursor, uint64_t length_ns,
                           uint32_t last, uint32_t child)
{
    struct plan *plan = planner->plan;
    struct schedule *schedule = &plan->schedule;
    uint32_t script = tw_exec_tree_node(planner->tree, child)->parent, task = schedule->tasks.count,
             group;

    if (TW_ARRAY_ADD(&schedule->tasks,
                     (struct task){length_ns, .rank = start_of(planner, child), .slots = 1}) < 0 ||
        schedule_add_wait(schedule, *cursor, task, 0) < 0 ||
        schedule_add_wait(schedule, task, plan->nodes[child].first_task, 0) < 0)
        return -ENOMEM;
    *cursor = task;
    if (!script || !are_alike(planner, last, child))
        return wait_for_ended(planner, task);
    if ((planner->ended.count == 1 && !join_group(planner, script, last)) ||
        !(group = join_group(planner, script, child)))
        return -ENOMEM;
    return schedule_add_wait(schedule, plan->nodes[last].last_task, task, group | SCRIPT_GROUP);
}

/* A script starts each command after those that had ended by then. */
static int plan_script(struct planner *planner, uint32_t script)
{
    struct plan *plan = planner->plan;
    const struct plan_node *own = &plan->nodes[script];
    uint64_t now_ns = start_of(planner, script);
    uint32_t cursor = own->first_task, running = 0, last = 0;

    for (uint32_t i = 0; i < planner->moments.list.count; i++) {
        struct tw_moment moment = planner->moments.list.items[i];

        if (moment.is_start ? add_script_task(planner, &cursor, since(now_ns, moment.time_ns), last,
                                              moment.node) < 0
                            : TW_ARRAY_ADD(&planner->ended, moment.node) < 0)
            return -ENOMEM;
        /* What a script runs side by side asks no build tool for a slot. */
        if (moment.is_start && running)
            task_of(planner, plan->nodes[moment.node].first_task)->slots =
                task_of(planner, plan->nodes[last].first_task)->slots = 0;
        last = moment.is_start ? moment.node : last;
        running += moment.is_start ? 1 : -1;
        now_ns = moment.time_ns;
    }
    task_of(planner, own->last_task)->length_ns = since(now_ns, plan->steps->nodes[script].end_ns);
    return schedule_add_wait(&plan->schedule, cursor, own->last_task, 0) < 0
               ? -ENOMEM
               : wait_for_ended(planner, own->last_task);
}

static int plan_children(struct planner *planner, uint32_t index)
{
    struct plan *plan = planner->plan;
    const struct tw_step_node *nodes = plan->steps->nodes;
    uint32_t above = tw_exec_tree_node(planner->tree, index)->parent;

    if (tw_moments_list(&planner->moments, plan->steps, index) < 0)
        return -ENOMEM;
    if (!nodes[index].is_scheduler)
        return plan_script(planner, index);

    /* One -j serves a make and the makes below it. */
    for (int i = 0; i < 4 && above && !nodes[above].is_scheduler; i++)
        above = tw_exec_tree_node(planner->tree, above)->parent;
    plan->nodes[index].group = nodes[above].is_scheduler ? plan->nodes[above].group : 0;
    return plan_tool(planner, index, find_peak(planner) == 1);
}

/* The commands of a script that may run side by side still wait for each other's files. */
static int add_waits(struct planner *planner)
{
    struct plan *plan = planner->plan;

    for (uint32_t i = 0; i < plan->steps->edges.count; i++) {
        uint32_t producer = plan->steps->edges.items[i].producer,
                 consumer = plan->steps->edges.items[i].consumer;

        if (tw_steps_find_siblings(plan->steps, &producer, &consumer) &&
            !plan->steps->nodes[tw_exec_tree_node(planner->tree, consumer)->parent].is_scheduler &&
            plan->nodes[producer].has_tasks && plan->nodes[consumer].has_tasks &&
            plan->steps->nodes[producer].end_ns < start_of(planner, consumer) &&
            schedule_add_wait(&plan->schedule, plan->nodes[producer].last_task,
                              plan->nodes[consumer].first_task, 0) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int make_plan(struct planner *planner)
{
    struct plan *plan = planner->plan;
    uint32_t count = planner->tree->nodes.count;

    add_usage(plan, planner->tree);
    plan->schedule.rank_span = MAX(plan_length(plan, 0), 1);
    for (uint32_t i = 0; i < count; i++) {
        if (add_tasks(planner, i) < 0 ||
            (i && plan->nodes[i].has_tasks && !planner->order->nodes[i].is_idle &&
             !plan->steps->nodes[i].has_steps &&
             tw_moments_add(&planner->moments, plan->steps, i) < 0))
            return -ENOMEM;
    }
    tw_moments_sort(&planner->moments);
    plan->peak_jobs = find_peak(planner);
    for (uint32_t i = 0; i < count; i++) {
        if ((i == 0 || plan->steps->nodes[i].has_steps) && plan_children(planner, i) < 0)
            return -ENOMEM;
    }
    return add_waits(planner);
}

int plan_init(struct plan *plan, const struct tw_steps *steps, const struct tw_order *order)
{
    struct planner planner = {.plan = plan, .tree = steps->tree, .order = order};

    *plan = (struct plan){.steps = steps,
                          .nodes = calloc(steps->tree->nodes.count, sizeof(*plan->nodes))};

    int error = plan->nodes ? make_plan(&planner) : -ENOMEM;
    TW_ARRAY_FINISH(&planner.moments.list);
    TW_ARRAY_FINISH(&planner.ended);
    return error;
}
