/*
 * Each exec gets a length: how long it and all below it would take with enough cores. That is
 * worked out from the lengths of its children, so one pass up the tree does the whole build.
 */

#include "answers/build/critical_path.h"

/* The own time of an exec above steps is listed if it is at least this part of the path. */
#define LEAST_SHARE 50

struct timing {
    uint64_t length_ns;
    uint64_t finish_ns; /* from its parent's start, with enough cores */
    uint32_t after;     /* the sibling that it waits for */
    uint32_t last;      /* the child that it waits for at its end */
};

struct planner {
    const struct tw_steps *steps;
    const struct tw_exec_tree *tree;
    struct timing *timings;
    const struct tw_order *order;
    struct tw_moments moments;
    TW_ARRAY(uint32_t) pending;
};

static uint64_t start_of(const struct planner *planner, uint32_t node)
{
    return tw_exec_tree_node(planner->tree, node)->start_ns;
}

static uint64_t since(uint64_t earlier_ns, uint64_t later_ns)
{
    return later_ns > earlier_ns ? later_ns - earlier_ns : 0;
}

/* When a job could start, given that its build tool is ready at `ready_ns`. */
static uint64_t find_job_start(struct planner *planner, uint32_t job, uint64_t ready_ns)
{
    const struct tw_order *order = planner->order;
    struct timing *timing = &planner->timings[job];

    for (uint32_t at = order->nodes[job].first_wait; at; at = order->waits.items[at].next) {
        uint32_t producer = order->waits.items[at].producer;
        /* cargo starts a job once the part that it needs is written, before its producer ends. */
        uint64_t early_ns = since(start_of(planner, job), planner->steps->nodes[producer].end_ns);
        uint64_t made_ns = since(early_ns, planner->timings[producer].finish_ns);

        if (made_ns > ready_ns) {
            ready_ns = made_ns;
            timing->after = producer;
        }
    }
    return ready_ns;
}

static int find_length(struct planner *planner, uint32_t index)
{
    const struct tw_step_node *node = &planner->steps->nodes[index];
    struct timing *timings = planner->timings, *own = &timings[index];
    uint64_t now_ns = start_of(planner, index), clock_ns = 0, finish_ns = 0;
    uint32_t running = 0, awaited = 0;

    if (tw_moments_list(&planner->moments, planner->steps, index) < 0)
        return -ENOMEM;
    for (uint32_t i = 0; i < planner->moments.list.count; i++) {
        struct tw_moment moment = planner->moments.list.items[i];
        struct timing *child = &timings[moment.node];
        uint64_t gap_ns = since(now_ns, moment.time_ns);

        now_ns += gap_ns;
        if (moment.is_start && node->is_scheduler) {
            /* Only the time in which no job ran is known to be the tool's own. */
            gap_ns = running++ ? 0 : gap_ns;
            child->after = awaited;
            child->finish_ns =
                find_job_start(planner, moment.node, clock_ns) + gap_ns + child->length_ns;
            clock_ns += gap_ns;
            if (planner->order->nodes[moment.node].blocks_tool) {
                clock_ns += child->length_ns;
                awaited = moment.node;
            }
        } else if (moment.is_start) {
            clock_ns += gap_ns;
            child->after = awaited;
            child->finish_ns = clock_ns + child->length_ns;
        } else if (node->is_scheduler) {
            running--;
        } else if (child->finish_ns >= clock_ns) {
            clock_ns = child->finish_ns;
            awaited = moment.node;
        }
        if (child->finish_ns >= finish_ns) {
            finish_ns = child->finish_ns;
            own->last = moment.node;
        }
    }
    if (!planner->order->nodes[index].is_idle)
        own->length_ns = finish_ns + since(now_ns, node->end_ns);
    return 0;
}

/* Lists the chain of children that an exec waited for as pending, with the first on top. */
static int expand(struct planner *planner, struct tw_critical_path *path, uint32_t node)
{
    const struct timing *timings = planner->timings;
    struct tw_critical_step step = {timings[node].length_ns, node, true};

    for (uint32_t at = timings[node].last; at; at = timings[at].after) {
        step.length_ns = since(timings[at].length_ns, step.length_ns);
        if (TW_ARRAY_ADD(&planner->pending, at) < 0)
            return -ENOMEM;
    }
    return node && step.length_ns > path->length_ns / LEAST_SHARE ? TW_ARRAY_ADD(&path->steps, step)
                                                                  : 0;
}

static int plan(struct planner *planner, struct tw_critical_path *path)
{
    const struct tw_exec_tree *tree = planner->tree;
    const struct tw_steps *steps = planner->steps;
    int error = 0;

    for (uint32_t i = tree->nodes.count; error == 0 && i-- > 0;)
        error = find_length(planner, i);
    path->length_ns = planner->timings[0].length_ns;

    planner->pending.count = 0;
    error = error < 0 ? error : expand(planner, path, 0);
    while (error == 0 && planner->pending.count > 0) {
        uint32_t node = planner->pending.items[--planner->pending.count];
        struct tw_critical_step step = {planner->timings[node].length_ns, node, false};

        error = steps->nodes[node].has_steps ? expand(planner, path, node)
                                             : TW_ARRAY_ADD(&path->steps, step);
    }
    return error;
}

int tw_critical_path_init_from(struct tw_critical_path *path, const struct tw_steps *steps,
                               const struct tw_order *order)
{
    struct planner planner = {.steps = steps, .tree = steps->tree, .order = order};

    *path = (struct tw_critical_path){0};
    planner.timings = calloc(steps->tree->nodes.count, sizeof(*planner.timings));

    int error = planner.timings ? plan(&planner, path) : -ENOMEM;
    free(planner.timings);
    TW_ARRAY_FINISH(&planner.moments.list);
    TW_ARRAY_FINISH(&planner.pending);
    return error;
}

int tw_critical_path_init(struct tw_critical_path *path, const struct tw_steps *steps)
{
    struct tw_order order;
    int error = tw_order_init(&order, steps, NULL);

    *path = (struct tw_critical_path){0};
    if (error == 0)
        error = tw_critical_path_init_from(path, steps, &order);
    tw_order_finish(&order);
    return error;
}

void tw_critical_path_finish(struct tw_critical_path *path)
{
    TW_ARRAY_FINISH(&path->steps);
}
