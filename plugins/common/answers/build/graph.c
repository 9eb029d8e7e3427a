#include "answers/build/graph.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/graph/places.h>

/* So many inputs of a target are tried for an earlier answer, before a search begins. */
#define NEAR_INPUTS 16

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

static void forget_searches(struct graph *graph)
{
    graph->queue.count = 0;
    tw_idmap_finish(&graph->answers[REBUILDS]);
    tw_idmap_finish(&graph->answers[ORDERS]);
}

void graph_finish(struct graph *graph)
{
    free(graph->directory);
    tw_intern_finish(&graph->paths);
    tw_intern_finish(&graph->names);
    TW_ARRAY_FINISH(&graph->targets);
    TW_ARRAY_FINISH(&graph->edges);
    TW_ARRAY_FINISH(&graph->queue);
    tw_idmap_finish(&graph->edge_by_ends);
    TW_ARRAY_FINISH(&graph->lines);
    TW_ARRAY_FINISH(&graph->barriers);
    tw_idmap_finish(&graph->line_by_key);
    tw_idmap_finish(&graph->line_by_target);
    forget_searches(graph);
    tw_buffer_finish(&graph->path);
}

uint32_t graph_add_target(struct graph *graph, const char *name, size_t length)
{
    uint32_t spelling = tw_intern_add(&graph->names, name, length);

    tw_buffer_clear(&graph->path);
    tw_place_add_absolute(&graph->path, graph->directory ? graph->directory : "/",
                          tw_intern_get(&graph->names, spelling, NULL));

    uint32_t target = tw_intern_add(&graph->paths, graph->path.data, graph->path.length);
    graph->failed |= !spelling || !target || graph->path.failed;
    while (!graph->failed && graph->targets.count <= target)
        graph->failed = TW_ARRAY_ADD(&graph->targets, (struct target){.name = spelling}) < 0;
    return graph->failed ? 0 : target;
}

uint32_t graph_find(const struct graph *graph, const char *path)
{
    return graph->failed ? 0 : tw_intern_find(&graph->paths, path, strlen(path));
}

static struct edge *need_edge(struct graph *graph, uint32_t target, uint32_t input)
{
    uint32_t place = tw_idmap_get(&graph->edge_by_ends, tw_idmap_key(target, input));
    uint32_t *first = &graph->targets.items[target].first_edge;

    forget_searches(graph);
    if (place)
        return &graph->edges.items[place];
    if ((graph->edges.count == 0 && TW_ARRAY_ADD(&graph->edges, (struct edge){0}) < 0) ||
        TW_ARRAY_ADD(&graph->edges, (struct edge){.input = input, .next = *first}) < 0 ||
        tw_idmap_put(&graph->edge_by_ends, tw_idmap_key(target, input), graph->edges.count - 1) <
            0) {
        graph->failed = true;
        return NULL;
    }
    *first = graph->edges.count - 1;
    return &graph->edges.items[*first];
}

void graph_add_edge(struct graph *graph, uint32_t target, uint32_t input, enum edge_kind kind)
{
    struct edge *edge = target && input ? need_edge(graph, target, input) : NULL;

    if (!edge)
        return;
    edge->normal += kind == EDGE_NORMAL;
    edge->is_order_only |= kind == EDGE_ORDER_ONLY;
    edge->is_discovered |= kind == EDGE_DISCOVERED;
    edge->is_alias |= kind == EDGE_ALIAS;
}

void graph_demote_edge(struct graph *graph, uint32_t target, uint32_t input)
{
    uint32_t place = tw_idmap_get(&graph->edge_by_ends, tw_idmap_key(target, input));
    struct edge *edge = place ? &graph->edges.items[place] : NULL;

    forget_searches(graph);
    if (edge && edge->normal > 0) {
        edge->normal--;
        edge->is_discovered = true;
    }
}

void graph_add_output(struct graph *graph, uint32_t first, uint32_t other)
{
    struct target *targets = graph->targets.items;

    if (!first || !other || first == other)
        return;
    first = targets[first].first_output ? targets[first].first_output : first;
    targets[first].first_output = targets[other].first_output = first;
    graph_add_edge(graph, first, other, EDGE_ALIAS);
    graph_add_edge(graph, other, first, EDGE_ALIAS);
}

const struct edge *graph_find_edge(const struct graph *graph, uint32_t target, uint32_t input)
{
    uint32_t place = tw_idmap_get(&graph->edge_by_ends, tw_idmap_key(target, input));

    return place ? &graph->edges.items[place] : NULL;
}

static bool has_effect(const struct edge *edge, enum relation relation)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a linked edge exists */
    return edge->normal > 0 || edge->is_alias ||
           (relation == ORDERS ? edge->is_order_only : edge->is_discovered);
}

static void enqueue(struct graph *graph, uint32_t target)
{
    if (graph->targets.items[target].visit != graph->visit) {
        graph->targets.items[target].visit = graph->visit;
        graph->failed |= TW_ARRAY_ADD(&graph->queue, target) < 0;
    }
}

static bool search(struct graph *graph, uint32_t target, uint32_t input, enum relation relation)
{
    if (graph->queue.count == 0 || graph->queue.items[0] != target || graph->relation != relation) {
        graph->queue.count = graph->searched = 0;
        graph->relation = relation;
        graph->visit++;
        enqueue(graph, target);
    }
    while (graph->targets.items[input].visit != graph->visit &&
           graph->searched < graph->queue.count) {
        uint32_t at = graph->targets.items[graph->queue.items[graph->searched++]].first_edge;

        for (; at; at = graph->edges.items[at].next) {
            const struct edge *edge = &graph->edges.items[at];

            if (has_effect(edge, relation))
                enqueue(graph, edge->input);
        }
    }
    return graph->targets.items[input].visit == graph->visit;
}

/* Each link of a long chain is answered from the one before it. */
static enum answer recall(const struct graph *graph, uint32_t target, uint32_t input,
                          enum relation relation)
{
    const struct tw_idmap *answers = &graph->answers[relation];
    enum answer answer = ANSWER_NO, own = tw_idmap_get(answers, tw_idmap_key(target, input));
    uint32_t at = graph->targets.items[target].first_edge;

    for (int i = 0; at && !own && i < NEAR_INPUTS; i++, at = graph->edges.items[at].next) {
        const struct edge *edge = &graph->edges.items[at];

        if (!has_effect(edge, relation) || !graph->targets.items[edge->input].first_edge)
            continue;

        enum answer known = tw_idmap_get(answers, tw_idmap_key(edge->input, input));
        if (known == ANSWER_YES)
            return known;
        answer = known == ANSWER_NO ? answer : ANSWER_UNKNOWN;
    }
    return own ? own : at ? ANSWER_UNKNOWN : answer;
}

bool graph_reaches(struct graph *graph, uint32_t target, uint32_t input, enum relation relation)
{
    const struct edge *edge = graph_find_edge(graph, target, input);

    if (!target || !input)
        return false;
    if (target == input || (edge && has_effect(edge, relation)))
        return true;

    enum answer answer = recall(graph, target, input, relation);
    if (answer == ANSWER_UNKNOWN)
        answer = search(graph, target, input, relation) ? ANSWER_YES : ANSWER_NO;
    graph->failed |=
        tw_idmap_put(&graph->answers[relation], tw_idmap_key(target, input), answer) < 0;
    return answer == ANSWER_YES;
}

bool graph_orders(struct graph *graph, uint32_t earlier, uint32_t later)
{
    if (graph->is_serial || graph_reaches(graph, later, earlier, ORDERS))
        return true;
    for (uint32_t i = 0; i < graph->barriers.count; i++) {
        if (graph_reaches(graph, graph->barriers.items[i].after, later, ORDERS) &&
            graph_reaches(graph, graph->barriers.items[i].before, earlier, ORDERS))
            return true;
    }
    return false;
}

uint64_t graph_command_key(uint64_t key, const char *text)
{
    for (; *text; text++) {
        if ((unsigned char)*text > ' ' && *text != '\'' && *text != '"' && *text != '\\')
            key = (key ^ (unsigned char)*text) * 0x100000001b3U + 1;
    }
    return key;
}

/* The map has the first line with each key in its upper half, and the last in its lower. */
void graph_add_line(struct graph *graph, uint32_t target, uint64_t key)
{
    uint64_t ends = tw_idmap_get(&graph->line_by_key, key);
    uint32_t line = graph->lines.count ? graph->lines.count : 1;

    while (!graph->failed && graph->lines.count <= line)
        graph->failed = TW_ARRAY_ADD(&graph->lines, (struct line){0}) < 0;
    if (graph->failed)
        return;
    graph->lines.items[line] = (struct line){.key = key, .target = target};
    if (ends)
        graph->lines.items[(uint32_t)ends].next_alike = line;
    graph->failed |=
        tw_idmap_put(&graph->line_by_key, key, tw_idmap_key(ends ? ends >> 32 : line, line)) < 0 ||
        tw_idmap_put(&graph->line_by_target, tw_hash_add(key, target), line) < 0;
}

uint32_t graph_find_line(const struct graph *graph, uint32_t target, uint64_t key)
{
    return target ? tw_idmap_get(&graph->line_by_target, tw_hash_add(key, target))
                  : tw_idmap_get(&graph->line_by_key, key) >> 32;
}
