#include "answers/build/order.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <sys/param.h>

/* Programs that start or end within this time of each other may do so in either order. */
#define TOGETHER_NS 20000000

/* Commands that feed no sibling are worth asking make about if they take this part of the run. */
#define LEAST_SHARE 100

struct orderer {
    struct tw_order *order;
    const struct tw_steps *steps;
    const struct tw_exec_tree *tree;
    struct builds *builds;
    struct tw_moments moments;
    TW_ARRAY(uint32_t) pending;
    struct tw_idmap pairs; /* that have a wait */
    struct sibling_flow {
        bool is_fed, feeds;
    } * flows; /* by node: whether files pass between it and its siblings */
    bool failed;
};

static const struct tw_exec_node *node_of(const struct orderer *orderer, uint32_t node)
{
    return tw_exec_tree_node(orderer->tree, node);
}

static const char *program_of(const struct orderer *orderer, uint32_t node)
{
    return tw_exec_tree_text(orderer->tree, node_of(orderer, node)->program);
}

static bool ended_before(const struct orderer *orderer, uint32_t earlier, uint32_t later)
{
    return orderer->steps->nodes[earlier].end_ns <= node_of(orderer, later)->start_ns;
}

/* A job waits from its first line for all of another job, unless the times show that it did not. */
static void add_wait(struct orderer *orderer, uint32_t producer, uint32_t consumer,
                     enum tw_wait_reason reason)
{
    struct tw_order *order = orderer->order;

    if (reason != TW_WAIT_LINE &&
        ended_before(orderer, producer, order->nodes[consumer].first_line))
        consumer = order->nodes[consumer].first_line;
    if (reason != TW_WAIT_LINE && ended_before(orderer, order->nodes[producer].last_line, consumer))
        producer = order->nodes[producer].last_line;
    if (producer >= consumer ||
        node_of(orderer, producer)->start_ns > node_of(orderer, consumer)->start_ns ||
        tw_idmap_get(&orderer->pairs, tw_idmap_key(producer, consumer)))
        return;
    if (tw_idmap_put(&orderer->pairs, tw_idmap_key(producer, consumer), 1) < 0 ||
        TW_ARRAY_ADD(&order->waits, (struct tw_order_wait){
                                        producer, order->nodes[consumer].first_wait, reason}) < 0)
        orderer->failed = true;
    else
        order->nodes[consumer].first_wait = order->waits.count - 1;
}

static void join_lines(struct orderer *orderer, uint32_t earlier, uint32_t later)
{
    orderer->order->nodes[later].first_line = orderer->order->nodes[earlier].first_line;
    add_wait(orderer, earlier, later, TW_WAIT_LINE);
}

/*
 * Without a graph, a line that writes nothing, such as `sleep 1`, is taken to go with the command
 * that starts when it ends. One that inspects what a sibling made is more likely the end of that
 * job.
 */
static void guess_lines(struct orderer *orderer, uint32_t tool)
{
    const struct tw_step_node *nodes = orderer->steps->nodes;
    uint32_t oldest = 0;

    orderer->pending.count = 0;
    orderer->failed |= tw_moments_list(&orderer->moments, orderer->steps, tool) < 0;
    for (uint32_t i = 0; i < orderer->moments.list.count; i++) {
        struct tw_moment moment = orderer->moments.list.items[i];

        if (orderer->order->nodes[moment.node].blocks_tool)
            continue;
        if (moment.is_start && oldest < orderer->pending.count)
            join_lines(orderer, orderer->pending.items[oldest++], moment.node);
        if (moment.is_start)
            continue;
        while (oldest < orderer->pending.count &&
               moment.time_ns - nodes[orderer->pending.items[oldest]].end_ns > TOGETHER_NS)
            oldest++;
        if (!nodes[moment.node].writes && !orderer->flows[moment.node].is_fed &&
            !nodes[moment.node].has_steps)
            orderer->failed |= TW_ARRAY_ADD(&orderer->pending, moment.node) < 0;
    }
}

/* What a build script finds goes through a pipe, to the compilers of the package that it names. */
static void join_build_scripts(struct orderer *orderer, uint32_t cargo)
{
    struct tw_idmap scripts = {0};

    for (uint32_t at = node_of(orderer, cargo)->first_child; at;
         at = node_of(orderer, at)->next_sibling) {
        struct tw_exec_name name = tw_exec_tree_name(orderer->tree, at);
        char *package = name.text + name.program_length;

        for (char *dash = package; (dash = strchr(dash, '-'));)
            *dash = '_';

        uint64_t key = tw_hash_bytes(package, strlen(package));
        if (tw_word_starts_with(name.text, "build-script-"))
            orderer->failed |= tw_idmap_put(&scripts, key, at) < 0;
        else if (tw_idmap_get(&scripts, key))
            add_wait(orderer, tw_idmap_get(&scripts, key), at, TW_WAIT_LINE);
    }
    tw_idmap_finish(&scripts);
}

/* Only the build file can say whether a later job waited for such a command. */
static bool is_in_doubt(const struct orderer *orderer, uint32_t tool)
{
    uint64_t end_ns = UINT64_MAX, doubtful_ns = 0;

    for (uint32_t at = node_of(orderer, tool)->first_child; at;
         at = node_of(orderer, at)->next_sibling) {
        uint64_t start_ns = node_of(orderer, at)->start_ns,
                 own_end_ns = orderer->steps->nodes[at].end_ns;

        if (start_ns >= end_ns)
            return true;
        if (orderer->flows[at].feeds || orderer->order->nodes[at].blocks_tool)
            continue;
        doubtful_ns += own_end_ns - start_ns;
        if (doubtful_ns > orderer->tree->span_ns / LEAST_SHARE)
            end_ns = MIN(end_ns, own_end_ns);
    }
    return false;
}

static struct build *find_build(const struct orderer *orderer, uint32_t tool)
{
    struct build *build =
        orderer->builds ? tw_idmap_get_ptr(&orderer->builds->by_node, tool) : NULL;

    return build && build->is_known && build->reading != READING_CHANGED ? build : NULL;
}

static void find_lines(struct orderer *orderer, uint32_t tool)
{
    struct tw_order_node *nodes = orderer->order->nodes;
    uint32_t first = node_of(orderer, tool)->first_child;

    for (uint32_t at = first; at; at = node_of(orderer, at)->next_sibling)
        nodes[at].blocks_tool = tw_steps_is_expansion(orderer->steps, at);
    if (orderer->builds && is_in_doubt(orderer, tool))
        builds_ask(orderer->builds, tool);
    if (!find_build(orderer, tool)) {
        guess_lines(orderer, tool);
        return;
    }
    for (uint32_t at = first; at; at = node_of(orderer, at)->next_sibling) {
        const struct command *command = &orderer->builds->jobs[at];

        nodes[at].blocks_tool = command->is_shell_call || command->is_expansion;
        if (command->previous)
            join_lines(orderer, command->previous, at);
        nodes[nodes[at].first_line].last_line = at;
    }
    for (uint32_t at = first; at; at = node_of(orderer, at)->next_sibling)
        nodes[at].last_line = nodes[nodes[at].first_line].last_line;
}

/* Goes down from a job's target, through those for which nothing ran, to the nearest jobs. */
static void add_prerequisites(struct orderer *orderer, const struct graph *graph, uint32_t command,
                              const uint32_t *last_by_target, uint32_t *visits)
{
    orderer->pending.count = 0;
    orderer->failed |= TW_ARRAY_ADD(&orderer->pending, orderer->builds->jobs[command].target) < 0;
    while (orderer->pending.count > 0) {
        uint32_t at =
            graph->targets.items[orderer->pending.items[--orderer->pending.count]].first_edge;

        for (; at; at = graph->edges.items[at].next) {
            const struct edge *edge = &graph->edges.items[at];
            uint32_t job = last_by_target[edge->input];

            if (visits[edge->input] == command ||
                (!edge->normal && !edge->is_order_only && !edge->is_alias))
                continue;
            visits[edge->input] = command;
            if (job && ended_before(orderer, job, command))
                add_wait(orderer, job, command, TW_WAIT_DECLARED);
            else if (!job)
                orderer->failed |= TW_ARRAY_ADD(&orderer->pending, edge->input) < 0;
        }
    }
}

static void add_declared(struct orderer *orderer, const struct build *build)
{
    const struct graph *graph = &build->graph;
    uint32_t *last_by_target =
        calloc(2 * (size_t)graph->targets.count + 1, sizeof(*last_by_target));
    uint32_t before = 0;

    orderer->failed |= !last_by_target;
    for (uint32_t at = node_of(orderer, build->node)->first_child; at && last_by_target;
         at = node_of(orderer, at)->next_sibling) {
        const struct command *command = &orderer->builds->jobs[at];

        if (node_of(orderer, at)->result != 0)
            continue;
        if (graph->is_serial && before)
            add_wait(orderer, before, at, TW_WAIT_DECLARED);
        else if (command->target && !command->previous)
            add_prerequisites(orderer, graph, at, last_by_target,
                              last_by_target + graph->targets.count);
        last_by_target[command->target] = before = at;
    }
    free(last_by_target);
}

/* The programs of a pipeline start together, and end together in either order. */
static void find_idle(struct orderer *orderer, uint32_t parent, bool forwards)
{
    const struct tw_step_node *nodes = orderer->steps->nodes;
    uint32_t build = 0;

    orderer->failed |= tw_moments_list(&orderer->moments, orderer->steps, parent) < 0;
    for (uint32_t i = 0, count = orderer->moments.list.count; i < count; i++) {
        struct tw_moment moment = orderer->moments.list.items[forwards ? i : count - 1 - i];
        uint64_t start_ns = node_of(orderer, moment.node)->start_ns, end_ns = nodes[build].end_ns;

        if (moment.is_start)
            continue;
        if (nodes[moment.node].has_steps)
            build = moment.node;
        else if (build && start_ns < end_ns && node_of(orderer, build)->start_ns < moment.time_ns &&
                 MAX(moment.time_ns, end_ns) - MIN(moment.time_ns, end_ns) < 5ULL * TOGETHER_NS)
            orderer->order->nodes[moment.node].is_idle =
                tw_exec_tree_process(orderer->tree, moment.node)->cpu_ns <
                (moment.time_ns - start_ns) / 2;
    }
}

static void visit_edges(struct orderer *orderer, bool adds_waits)
{
    for (uint32_t i = 0; i < orderer->steps->edges.count; i++) {
        struct tw_step_edge edge = orderer->steps->edges.items[i];

        if (!tw_steps_find_siblings(orderer->steps, &edge.producer, &edge.consumer))
            continue;
        orderer->flows[edge.consumer].is_fed = orderer->flows[edge.producer].feeds = true;
        if (adds_waits)
            add_wait(orderer, edge.producer, edge.consumer, TW_WAIT_FILE);
    }
}

static void find_all(struct orderer *orderer)
{
    const struct tw_step_node *nodes = orderer->steps->nodes;
    uint32_t count = orderer->tree->nodes.count;

    for (uint32_t i = 0; i < count; i++)
        orderer->order->nodes[i].first_line = orderer->order->nodes[i].last_line = i;
    visit_edges(orderer, false);
    for (uint32_t i = 1; i < count; i++) {
        if (!nodes[i].is_scheduler && nodes[i].has_steps) {
            find_idle(orderer, i, true);
            find_idle(orderer, i, false);
        }
        if (nodes[i].is_scheduler && tw_tool_is(program_of(orderer, i), TW_TOOL_MAKE))
            find_lines(orderer, i);
        else if (nodes[i].is_scheduler && tw_word_is(program_of(orderer, i), "cargo"))
            join_build_scripts(orderer, i);
    }
    visit_edges(orderer, true);
    for (uint32_t i = 1; i < count; i++) {
        if (nodes[i].is_scheduler && find_build(orderer, i))
            add_declared(orderer, find_build(orderer, i));
    }
}

int tw_order_init(struct tw_order *order, const struct tw_steps *steps, struct builds *builds)
{
    struct orderer orderer = {order, steps, steps->tree, .builds = builds};

    *order = (struct tw_order){.nodes = calloc(steps->tree->nodes.count, sizeof(*order->nodes))};
    orderer.flows = calloc(steps->tree->nodes.count, sizeof(*orderer.flows));
    orderer.failed = !order->nodes || !orderer.flows ||
                     TW_ARRAY_ADD(&order->waits, (struct tw_order_wait){0}) < 0;
    if (!orderer.failed)
        find_all(&orderer);
    free(orderer.flows);
    TW_ARRAY_FINISH(&orderer.moments.list);
    TW_ARRAY_FINISH(&orderer.pending);
    tw_idmap_finish(&orderer.pairs);
    return orderer.failed || (builds && builds->failed) ? -ENOMEM : 0;
}

void tw_order_finish(struct tw_order *order)
{
    free(order->nodes);
    TW_ARRAY_FINISH(&order->waits);
}
