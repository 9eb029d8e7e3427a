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

struct sweep {
    struct profile *profile;
    double span_ns;
    struct stretch stretch; /* up to its best score so far */
    double score, best;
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

static int sweep_intervals(struct profile *profile, const struct tw_exec_tree *tree)
{
    const struct tw_exec_interval *intervals = profile->self.intervals.items;
    uint32_t count = profile->self.intervals.count;
    struct sweep sweep = {.profile = profile, .span_ns = (double)tree->span_ns};
    uint64_t *ends = calloc((size_t)count + 1, sizeof(*ends));
    uint64_t now_ns = 0;
    int error = 0;

    if (!ends)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++)
        ends[i] = intervals[i].end_ns;
    qsort(ends, count, sizeof(*ends), compare_times);
    for (uint32_t started = 0, ended = 0; error == 0 && ended < count;) {
        bool starts = started < count && intervals[started].start_ns < ends[ended];
        uint64_t next_ns = starts ? intervals[started].start_ns : ends[ended];

        error = add_period(&sweep, now_ns, next_ns, started - ended);
        now_ns = next_ns;
        started += starts;
        ended += !starts;
    }
    free(ends);
    return error < 0 ? error : close_stretch(&sweep);
}

/* `shares` has room for a number for each node. */
static void name_stretch(const struct profile *profile, const struct tw_exec_tree *tree,
                         struct stretch *stretch, uint64_t *shares)
{
    uint64_t total_ns = 0;

    memset(shares, 0, tree->nodes.count * sizeof(*shares));
    for (uint32_t i = 0; i < profile->self.intervals.count; i++) {
        struct tw_exec_interval part = profile->self.intervals.items[i];

        if (part.start_ns >= stretch->end_ns)
            break;
        part.start_ns = part.start_ns > stretch->start_ns ? part.start_ns : stretch->start_ns;
        part.end_ns = part.end_ns < stretch->end_ns ? part.end_ns : stretch->end_ns;
        if (part.start_ns >= part.end_ns)
            continue;
        stretch->steps += !shares[part.node];
        shares[part.node] += part.end_ns - part.start_ns;
        total_ns += part.end_ns - part.start_ns;
    }
    for (uint32_t i = tree->nodes.count - 1; i > 0 && !stretch->node; i--) {
        if (shares[i] > total_ns / 2)
            stretch->node = i;
        shares[tw_exec_tree_node(tree, i)->parent] += shares[i];
    }
}

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    int order = TW_ARRAY_ORDER(b->end_ns - b->start_ns, a->end_ns - a->start_ns);

    return order ? order : TW_ARRAY_ORDER(a->start_ns, b->start_ns);
}

int profile_find_stretches(struct profile *profile, const struct tw_exec_tree *tree)
{
    uint64_t *shares = calloc(tree->nodes.count, sizeof(*shares));
    int error = shares ? sweep_intervals(profile, tree) : -ENOMEM;

    /* SHORTEST_STRETCH bounds their number, so this stays linear. */
    for (uint32_t i = 0; error == 0 && i < profile->stretches.count; i++)
        name_stretch(profile, tree, &profile->stretches.items[i], shares);
    free(shares);
    TW_ARRAY_SORT(&profile->stretches, compare_stretches);
    return error;
}
