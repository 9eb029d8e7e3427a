#include "rules/graph.h"

#include <tracewire/sdk/graph/places.h>

#include <limits.h>

#define AMBIGUOUS UINT64_MAX

void graph_finish(struct graph *graph)
{
    free(graph->directory);
    tw_intern_finish(&graph->paths);
    tw_intern_finish(&graph->names);
    TW_ARRAY_FINISH(&graph->targets);
    TW_ARRAY_FINISH(&graph->edges);
    TW_ARRAY_FINISH(&graph->queue);
    tw_idmap_finish(&graph->edge_by_ends);
    tw_idmap_finish(&graph->target_by_command);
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
    graph->queue.count = 0;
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
}

void graph_demote_edge(struct graph *graph, uint32_t target, uint32_t input)
{
    struct edge *edge = target && input ? need_edge(graph, target, input) : NULL;

    if (edge && edge->normal > 0) {
        edge->normal--;
        edge->is_discovered = true;
    }
}

void graph_follow_links(struct graph *graph)
{
    char real[PATH_MAX], spelled[2 * PATH_MAX];

    for (uint32_t i = 1, count = graph->targets.count; i < count && !graph->failed; i++) {
        const char *name = graph_name(graph, i);

        /* The spelling matters: after a link, ".." does not lead back. */
        if (strlen(name) >= PATH_MAX || strlen(graph->directory) >= PATH_MAX - 1)
            continue;
        stpcpy(*name == '/' ? spelled : stpcpy(stpcpy(spelled, graph->directory), "/"), name);
        if (realpath(spelled, real) && strcmp(real, graph_path(graph, i)) != 0)
            graph_add_edge(graph, i, graph_add_target(graph, real, strlen(real)), EDGE_NORMAL);
    }
}

static void enqueue(struct graph *graph, uint32_t target)
{
    if (graph->targets.items[target].visit != graph->visit) {
        graph->targets.items[target].visit = graph->visit;
        graph->failed |= TW_ARRAY_ADD(&graph->queue, target) < 0;
    }
}

/* Most inputs are direct ones, so a sound build is checked in linear time. */
bool graph_reaches(struct graph *graph, uint32_t target, uint32_t input, enum relation relation)
{
    if (!target || !input)
        return false;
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

            if (edge->normal > 0 ||
                (relation == ORDERS ? edge->is_order_only : edge->is_discovered))
                enqueue(graph, edge->input);
        }
    }
    return graph->targets.items[input].visit == graph->visit;
}

uint64_t graph_command_key(uint64_t key, const char *text)
{
    for (; *text; text++) {
        if (!strchr(" \t\n'\"\\", *text))
            key = (key ^ (unsigned char)*text) * 0x100000001b3U + 1;
    }
    return key;
}

void graph_add_command(struct graph *graph, uint32_t target, uint64_t key)
{
    uint64_t known = tw_idmap_get(&graph->target_by_command, key);

    graph->failed |= tw_idmap_put(&graph->target_by_command, key,
                                  known && known != target ? AMBIGUOUS : target) < 0;
}

uint32_t graph_find_command(const struct graph *graph, uint64_t key)
{
    uint64_t target = tw_idmap_get(&graph->target_by_command, key);

    return target == AMBIGUOUS ? 0 : target;
}
