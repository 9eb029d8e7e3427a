/*
 * Each exec gets a length: how long it and all below it would take with enough cores. That is
 * worked out from the lengths of its children, so one pass up the tree does the whole build.
 */

#include "answers/build/critical_path.h"

#include <tracewire/sdk/base/words.h>

/* Jobs that end within this time of each other may have their successors start in either order. */
#define TOGETHER_NS 20000000

/* The own time of an exec above steps is listed if it is at least this part of the path. */
#define LEAST_SHARE 50

struct timing {
    uint64_t length_ns;
    uint64_t finish_ns; /* from its parent's start, with enough cores */
    uint32_t after;     /* the sibling that it waits for */
    uint32_t last;      /* the child that it waits for at its end */
    uint32_t head;      /* the first line of its recipe */
    uint32_t first_wait;
};

/* One job of a build tool uses a file from another. */
struct wait {
    uint32_t producer;
    uint32_t next;
};

struct moment {
    uint64_t time_ns;
    uint32_t node;
    bool is_start;
};

struct planner {
    const struct tw_steps *steps;
    const struct tw_exec_tree *tree;
    struct timing *timings;
    TW_ARRAY(struct wait) waits;
    TW_ARRAY(struct moment) moments; /* of one exec's children */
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

static int compare_moments(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;

    if (a->time_ns != b->time_ns)
        return TW_ARRAY_ORDER(a->time_ns, b->time_ns);
    return a->node != b->node ? TW_ARRAY_ORDER(a->node, b->node) : b->is_start - a->is_start;
}

static int list_moments(struct planner *planner, uint32_t parent)
{
    planner->moments.count = 0;
    for (uint32_t at = tw_exec_tree_node(planner->tree, parent)->first_child; at;
         at = tw_exec_tree_node(planner->tree, at)->next_sibling) {
        if (tw_exec_tree_node(planner->tree, at)->result == 0 &&
            (TW_ARRAY_ADD(&planner->moments, (struct moment){start_of(planner, at), at, true}) <
                 0 ||
             TW_ARRAY_ADD(&planner->moments,
                          (struct moment){planner->steps->nodes[at].end_ns, at, false}) < 0))
            return -ENOMEM;
    }
    TW_ARRAY_SORT(&planner->moments, compare_moments);
    return 0;
}

/*
 * A line of a recipe that writes nothing, such as `sleep 1`, is taken to go with the job that
 * starts when it ends. So is a build script of cargo, whose results go through a pipe.
 */
static int join_to_successors(struct planner *planner, uint32_t tool)
{
    const struct tw_step_node *nodes = planner->steps->nodes;
    uint32_t oldest = 0;

    planner->pending.count = 0;
    if (list_moments(planner, tool) < 0)
        return -ENOMEM;
    for (uint32_t i = 0; i < planner->moments.count; i++) {
        struct moment moment = planner->moments.items[i];
        const char *program = tw_exec_tree_text(
            planner->tree, tw_exec_tree_node(planner->tree, moment.node)->program);

        if (moment.is_start && oldest < planner->pending.count) {
            uint32_t line = planner->pending.items[oldest++];

            planner->timings[moment.node].after = line;
            planner->timings[moment.node].head = planner->timings[line].head;
        }
        if (moment.is_start)
            continue;
        while (oldest < planner->pending.count &&
               moment.time_ns - nodes[planner->pending.items[oldest]].end_ns > TOGETHER_NS)
            oldest++;
        if ((!nodes[moment.node].writes || tw_word_starts_with(program, "build-script-")) &&
            TW_ARRAY_ADD(&planner->pending, moment.node) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_wait(struct planner *planner, uint32_t producer, uint32_t consumer)
{
    if (!tw_steps_find_siblings(planner->steps, &producer, &consumer) ||
        start_of(planner, producer) >= start_of(planner, consumer))
        return 0;
    if (planner->steps->nodes[producer].end_ns <=
        start_of(planner, planner->timings[consumer].head))
        consumer = planner->timings[consumer].head;

    uint32_t *first = &planner->timings[consumer].first_wait;
    if (*first && planner->waits.items[*first - 1].producer == producer)
        return 0;
    if (TW_ARRAY_ADD(&planner->waits, (struct wait){producer, *first}) < 0)
        return -ENOMEM;
    *first = planner->waits.count;
    return 0;
}

/* When a job could start, given that its build tool is ready at `ready_ns`. */
static uint64_t find_job_start(struct planner *planner, uint32_t job, uint64_t ready_ns)
{
    struct timing *timing = &planner->timings[job];

    if (timing->after && planner->timings[timing->after].finish_ns > ready_ns)
        ready_ns = planner->timings[timing->after].finish_ns;
    for (uint32_t at = timing->first_wait; at; at = planner->waits.items[at - 1].next) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `at` is the number of an item */
        uint32_t producer = planner->waits.items[at - 1].producer;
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

    if (list_moments(planner, index) < 0)
        return -ENOMEM;
    for (uint32_t i = 0; i < planner->moments.count; i++) {
        struct moment moment = planner->moments.items[i];
        struct timing *child = &timings[moment.node];
        uint64_t gap_ns = since(now_ns, moment.time_ns);

        now_ns += gap_ns;
        if (moment.is_start && node->is_scheduler) {
            /* Only the time in which no job ran is known to be the tool's own. */
            gap_ns = running++ ? 0 : gap_ns;
            child->finish_ns =
                find_job_start(planner, moment.node, clock_ns) + gap_ns + child->length_ns;
            clock_ns += gap_ns;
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

    for (uint32_t i = 1; i < tree->nodes.count; i++)
        planner->timings[i].head = i;
    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++) {
        if (tw_word_is_in(tw_exec_tree_text(tree, tw_exec_tree_node(tree, i)->program),
                          "make gmake bmake cargo"))
            error = join_to_successors(planner, i);
    }
    for (uint32_t i = 0; error == 0 && i < steps->edges.count; i++)
        error = add_wait(planner, steps->edges.items[i].producer, steps->edges.items[i].consumer);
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

int tw_critical_path_init(struct tw_critical_path *path, const struct tw_steps *steps)
{
    struct planner planner = {.steps = steps, .tree = steps->tree};

    *path = (struct tw_critical_path){0};
    planner.timings = calloc(steps->tree->nodes.count, sizeof(*planner.timings));

    int error = planner.timings ? plan(&planner, path) : -ENOMEM;
    free(planner.timings);
    TW_ARRAY_FINISH(&planner.waits);
    TW_ARRAY_FINISH(&planner.moments);
    TW_ARRAY_FINISH(&planner.pending);
    return error;
}

void tw_critical_path_finish(struct tw_critical_path *path)
{
    TW_ARRAY_FINISH(&path->steps);
}
