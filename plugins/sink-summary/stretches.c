/*
 * Finds the periods in which nothing ran in parallel. A configure script is serial to anyone who
 * waits for it, though each of its pipelines overlaps two programs for an instant. So a stretch
 * keeps a score, which serial time raises and parallel time lowers faster, and ends at its best
 * score once it has fallen well below that.
 */
#include "profile.h"

#define PARALLEL_PENALTY 2.0
#define TOLERATED_DROP   0.04 /* of the whole trace */
#define SHORTEST_STRETCH 0.02
#define SEVERAL_CORES    1.3
#define WINDOWS          4 /* the trace is swept in parts, to save memory */

struct sweep {
    struct profile *profile;
    double span_ns;
    struct stretch stretch; /* up to its best score so far */
    double score, best;
    uint64_t now_ns;
    uint32_t running;
};

static int close_stretch(struct sweep *sweep)
{
    double length_ns = (double)(sweep->stretch.end_ns - sweep->stretch.start_ns);
    bool worth_it = sweep->best > 0 && length_ns >= sweep->span_ns * SHORTEST_STRETCH;

    sweep->score = sweep->best = 0;
    return worth_it ? TW_ARRAY_ADD(&sweep->profile->stretches, sweep->stretch) : 0;
}

static int add_period(struct sweep *sweep, uint64_t start_ns, uint64_t end_ns, uint32_t running)
{
    if (running > 1) {
        sweep->score -= (double)(end_ns - start_ns) * PARALLEL_PENALTY;
        if (sweep->score > 0 && sweep->best - sweep->score <= sweep->span_ns * TOLERATED_DROP)
            return 0;
        return close_stretch(sweep);
    }
    if (sweep->best <= 0)
        sweep->stretch.start_ns = start_ns;
    sweep->profile->serial_ns += end_ns - start_ns;
    sweep->score += (double)(end_ns - start_ns);
    if (sweep->score > sweep->best) {
        sweep->best = sweep->score;
        sweep->stretch.end_ns = end_ns;
    }
    return 0;
}

static int compare_times(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;

    return TW_ARRAY_ORDER(*a, *b);
}

/* The times in one window at which a part of a self time began or ended. */
struct edges {
    const struct tw_exec_tree *tree;
    uint64_t first_ns, last_ns;
    TW_ARRAY(uint64_t) starts, ends;
};

static int add_part(struct edges *edges, struct tw_exec_interval part)
{
    if (part.start_ns >= edges->first_ns && part.start_ns <= edges->last_ns &&
        TW_ARRAY_ADD(&edges->starts, part.start_ns) < 0)
        return -ENOMEM;
    return part.end_ns >= edges->first_ns && part.end_ns <= edges->last_ns
               ? TW_ARRAY_ADD(&edges->ends, part.end_ns)
               : 0;
}

static int add_edges(void *context, struct tw_exec_interval part)
{
    struct edges *edges = context;
    const struct tw_exec_process *process = tw_exec_tree_process(edges->tree, part.node);
    double length_ns = (double)(process->end_ns - process->start_ns);
    int error = add_part(edges, part);

    /* A program that keeps several cores busy is not serial. */
    return error == 0 && (double)process->cpu_ns > SEVERAL_CORES * length_ns ? add_part(edges, part)
                                                                             : error;
}

static int sweep_window(struct sweep *sweep, const struct tw_exec_tree *tree, uint64_t first_ns,
                        uint64_t last_ns)
{
    struct edges edges = {.tree = tree, .first_ns = first_ns, .last_ns = last_ns};
    int error = tw_self_times_walk(tree, add_edges, &edges);
    const uint64_t *starts = edges.starts.items, *ends = edges.ends.items;

    TW_ARRAY_SORT(&edges.starts, compare_times);
    TW_ARRAY_SORT(&edges.ends, compare_times);
    for (uint32_t started = 0, ended = 0;
         error == 0 && (started < edges.starts.count || ended < edges.ends.count);) {
        bool is_start = started < edges.starts.count &&
                        (ended == edges.ends.count || starts[started] < ends[ended]);
        uint64_t next_ns = is_start ? starts[started++] : ends[ended++];

        error = add_period(sweep, sweep->now_ns, next_ns, sweep->running);
        sweep->now_ns = next_ns;
        sweep->running += is_start ? 1 : -1;
    }
    TW_ARRAY_FINISH(&edges.starts);
    TW_ARRAY_FINISH(&edges.ends);
    return error;
}

static int sweep_intervals(struct profile *profile, const struct tw_exec_tree *tree)
{
    struct sweep sweep = {.profile = profile, .span_ns = (double)tree->span_ns};
    uint64_t width_ns = tree->span_ns / WINDOWS + 1;
    int error = 0;

    for (int i = 0; error == 0 && i < WINDOWS; i++)
        error = sweep_window(&sweep, tree, i * width_ns,
                             i + 1 < WINDOWS ? (i + 1) * width_ns - 1 : UINT64_MAX);
    return error < 0 ? error : close_stretch(&sweep);
}

/* The self time within one stretch. */
struct shares {
    struct stretch *stretch;
    uint64_t *by_node;
    uint64_t total_ns;
};

static int add_share(void *context, struct tw_exec_interval part)
{
    struct shares *shares = context;
    struct stretch *stretch = shares->stretch;

    part.start_ns = part.start_ns > stretch->start_ns ? part.start_ns : stretch->start_ns;
    part.end_ns = part.end_ns < stretch->end_ns ? part.end_ns : stretch->end_ns;
    if (part.start_ns >= part.end_ns)
        return 0;
    stretch->steps += !shares->by_node[part.node];
    shares->by_node[part.node] += part.end_ns - part.start_ns;
    shares->total_ns += part.end_ns - part.start_ns;
    return 0;
}

static int name_stretch(const struct tw_exec_tree *tree, struct stretch *stretch)
{
    struct shares shares = {stretch, calloc(tree->nodes.count, sizeof(*shares.by_node)), 0};
    int error = shares.by_node ? tw_self_times_walk(tree, add_share, &shares) : -ENOMEM;

    for (uint32_t i = tree->nodes.count - 1; error == 0 && i > 0 && !stretch->node; i--) {
        if (shares.by_node[i] > shares.total_ns / 2)
            stretch->node = i;
        shares.by_node[tw_exec_tree_node(tree, i)->parent] += shares.by_node[i];
    }
    free(shares.by_node);
    return error;
}

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    int order = TW_ARRAY_ORDER(b->end_ns - b->start_ns, a->end_ns - a->start_ns);

    return order ? order : TW_ARRAY_ORDER(a->start_ns, b->start_ns);
}

int profile_find_stretches(struct profile *profile, const struct tw_exec_tree *tree)
{
    int error = sweep_intervals(profile, tree);

    /* SHORTEST_STRETCH bounds their number, so this stays linear. */
    for (uint32_t i = 0; error == 0 && i < profile->stretches.count; i++)
        error = name_stretch(tree, &profile->stretches.items[i]);
    TW_ARRAY_SORT(&profile->stretches, compare_stretches);
    return error;
}
