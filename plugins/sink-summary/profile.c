#include "profile.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <errno.h>

void profile_finish(struct profile *profile)
{
    free(profile->costs);
    TW_ARRAY_FINISH(&profile->steps);
    TW_ARRAY_FINISH(&profile->programs);
    TW_ARRAY_FINISH(&profile->stretches);
    TW_ARRAY_FINISH(&profile->lookups);
}

static int compare_programs(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    int order = TW_ARRAY_ORDER(b->cost.self_ns, a->cost.self_ns);

    return order ? order : TW_ARRAY_ORDER(a->node, b->node);
}

static int compare_steps(const void *left, const void *right, void *context)
{
    const struct cost *costs = context;
    const uint32_t *a = left, *b = right;
    int order = TW_ARRAY_ORDER(costs[*b].self_ns, costs[*a].self_ns);

    return order ? order : TW_ARRAY_ORDER(*a, *b);
}

static int compare_lookups(const void *left, const void *right)
{
    const struct lookup *a = left, *b = right;

    return a->misses != b->misses ? TW_ARRAY_ORDER(b->misses, a->misses) : strcmp(a->name, b->name);
}

static int add_self_time(void *costs, struct tw_exec_interval part)
{
    ((struct cost *)costs)[part.node].self_ns += part.end_ns - part.start_ns;
    return 0;
}

/* The exec that this one replaced in its process; 0 if it is the first. */
static uint32_t replaced_exec(const struct tw_exec_tree *tree, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(tree, node);

    return exec->link == TW_LINK_BECOME ? exec->parent : 0;
}

/* The kernel counts CPU by process, so the programs that one ran in turn share it by self time. */
static void charge_process(struct profile *profile, const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_process *process = &tree->processes.items[index];
    struct cost *last = &profile->costs[process->running];
    uint64_t left_ns = process->cpu_ns;
    double self_ns = 0;

    if (process->max_rss_kb > last->max_rss_kb)
        last->max_rss_kb = process->max_rss_kb;
    profile->without_usage += !process->has_usage;
    if (!process->has_usage)
        return;
    profile->total.cpu_ns += process->cpu_ns;
    profile->total.has_cpu = last->has_cpu = true;

    for (uint32_t at = process->running; tw_exec_tree_node(tree, at)->process == index;) {
        self_ns += profile->costs[at].self_ns;
        at = replaced_exec(tree, at);
    }
    for (uint32_t at = process->running;
         self_ns > 0 && tw_exec_tree_node(tree, at)->process == index;
         at = replaced_exec(tree, at)) {
        double share = (double)process->cpu_ns * ((double)profile->costs[at].self_ns / self_ns);
        uint64_t share_ns = share < (double)left_ns ? (uint64_t)share : left_ns;

        profile->costs[at].cpu_ns += share_ns;
        profile->costs[at].has_cpu = true;
        left_ns -= share_ns;
    }
    last->cpu_ns += left_ns;
}

static void add_cost(struct cost *sum, const struct cost *cost)
{
    sum->self_ns += cost->self_ns;
    if (cost->max_rss_kb > sum->max_rss_kb)
        sum->max_rss_kb = cost->max_rss_kb;
}

static int rank_costs(struct profile *profile, const struct tw_exec_tree *tree)
{
    struct tw_idmap by_name = {0};
    int error = 0;

    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);
        struct cost *cost = &profile->costs[i];
        uint32_t place = tw_idmap_get(&by_name, node->program);

        if (node->result != 0)
            continue;
        if (!place && TW_ARRAY_ADD(&profile->programs, (struct program){.node = i}) == 0)
            place = profile->programs.count;
        error = place && tw_idmap_put(&by_name, node->program, place) == 0
                    ? TW_ARRAY_ADD(&profile->steps, i)
                    : -ENOMEM;
        if (error < 0)
            break;

        struct program *program = &profile->programs.items[place - 1];
        add_cost(&profile->total, cost);
        add_cost(&program->cost, cost);
        program->cost.cpu_ns += cost->cpu_ns;
        program->cost.has_cpu |= cost->has_cpu;
        program->count++;
    }
    tw_idmap_finish(&by_name);
    if (profile->steps.count)
        qsort_r(profile->steps.items, profile->steps.count, sizeof(uint32_t), compare_steps,
                profile->costs);
    TW_ARRAY_SORT(&profile->programs, compare_programs);
    return error;
}

/* From the roots down, follows the child whose part of the tree ended last. */
static int find_last_chain(struct profile *profile, const struct tw_exec_tree *tree)
{
    struct ending {
        uint64_t end_ns;
        uint32_t child;
    } *latest = calloc(tree->nodes.count, sizeof(*latest));

    if (!latest)
        return -ENOMEM;
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);
        uint64_t end_ns = latest[i].end_ns > node->end_ns ? latest[i].end_ns : node->end_ns;
        struct ending *parent = &latest[node->parent];

        if (node->result == 0 && (!parent->child || end_ns > parent->end_ns))
            *parent = (struct ending){end_ns, i};
    }
    while (latest[profile->last].child)
        profile->last = latest[profile->last].child;
    free(latest);
    return 0;
}

/* execvp leaves the bare name in argv[0]. */
static bool is_missed_lookup(const struct tw_exec_tree *tree, const struct tw_exec_node *node)
{
    struct tw_exec_list argv = tw_exec_tree_list(tree, node->argv);

    return tw_exec_search_goes_on(node->result) &&
           (argv.count == 0 || !strchr(tw_exec_tree_text(tree, argv.items[0]), '/'));
}

/* By the filename: an interpreter that was found is named after its script. */
static bool tries(const struct tw_exec_tree *tree, const struct tw_exec_node *node,
                  const struct lookup *lookup)
{
    return strcmp(tw_word_basename(tw_exec_tree_text(tree, node->filename)), lookup->name) == 0;
}

static int count_lookups(struct profile *profile, const struct tw_exec_tree *tree)
{
    struct tw_idmap by_name = {0}, searching = {0}; /* the latter by process */
    int error = 0;

    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);
        uint32_t place = tw_idmap_get(&by_name, node->program);
        uint32_t searched = tw_idmap_remove(&searching, node->process);
        bool continues = searched && tries(tree, node, &profile->lookups.items[searched - 1]);

        profile->failed_execs += node->result != 0;
        if (!is_missed_lookup(tree, node)) {
            if (continues)
                profile->lookups.items[searched - 1].found++;
            continue;
        }
        if (!place &&
            TW_ARRAY_ADD(&profile->lookups,
                         (struct lookup){.name = tw_exec_tree_text(tree, node->program)}) == 0)
            place = profile->lookups.count;
        error = place && tw_idmap_put(&by_name, node->program, place) == 0
                    ? tw_idmap_put(&searching, node->process, place)
                    : -ENOMEM;
        if (error < 0)
            break;
        profile->lookups.items[place - 1].misses++;
        profile->lookups.items[place - 1].searches += !continues;
    }
    tw_idmap_finish(&by_name);
    tw_idmap_finish(&searching);
    TW_ARRAY_SORT(&profile->lookups, compare_lookups);
    return error;
}

int profile_compute(struct profile *profile, const struct tw_exec_tree *tree)
{
    /* These come first, so that the memory they need is free again for the costs. */
    if (profile_find_stretches(profile, tree) < 0 || find_last_chain(profile, tree) < 0)
        return -ENOMEM;
    profile->costs = calloc(tree->nodes.count, sizeof(*profile->costs));
    if (!profile->costs || tw_self_times_walk(tree, add_self_time, profile->costs) < 0)
        return -ENOMEM;
    for (uint32_t i = 1; i < tree->processes.count; i++)
        charge_process(profile, tree, i);
    return rank_costs(profile, tree) < 0 ? -ENOMEM : count_lookups(profile, tree);
}
