#include "programs/dependencies.h"

#include "answers/build/critical_path.h"
#include "trace/annotate.h"
#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/describe.h>

struct dependencies {
    struct writer *writer;
    struct tw_exec_tree tree;
    struct tw_accesses accesses;
    struct tw_idmap
        starts; /* by id: 1 more than an exec's time, which the tree gives on another clock */
};

struct dependencies *dependencies_create(struct writer *writer)
{
    struct dependencies *dependencies = calloc(1, sizeof(*dependencies));

    if (!dependencies || tw_exec_tree_init(&dependencies->tree, 0) < 0) {
        dependencies_destroy(dependencies);
        return NULL;
    }
    dependencies->writer = writer;
    writer->holds = true;
    return dependencies;
}

void dependencies_destroy(struct dependencies *dependencies)
{
    if (!dependencies)
        return;
    tw_exec_tree_finish(&dependencies->tree);
    tw_accesses_finish(&dependencies->accesses);
    tw_idmap_finish(&dependencies->starts);
    free(dependencies);
}

void dependencies_add(struct dependencies *dependencies, const struct tw_message *message)
{
    int64_t time;

    if (tw_exec_tree_add(&dependencies->tree, message) < 0 ||
        tw_accesses_add(&dependencies->accesses, &dependencies->tree, message) < 0)
        dependencies->writer->failed = true;
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) &&
        tw_message_time(message, &time) == TW_OK && time >= 0 &&
        tw_idmap_put(&dependencies->starts, tw_message_id(message), (uint64_t)time + 1) < 0)
        dependencies->writer->failed = true;
}

/* One arrow for each pair of programs. The viewer wants its head on a later event than its tail. */
static void add_arrows(struct dependencies *dependencies, const struct tw_steps *steps)
{
    struct tw_idmap drawn = {0};

    for (uint32_t i = 0; i < steps->edges.count; i++) {
        const struct tw_step_edge *edge = &steps->edges.items[i];
        const struct tw_exec_node *producer = tw_exec_tree_node(steps->tree, edge->producer);
        const struct tw_exec_node *consumer = tw_exec_tree_node(steps->tree, edge->consumer);
        uint64_t pair = tw_idmap_key(edge->producer, edge->consumer);

        if (tw_idmap_get(&drawn, pair))
            continue;
        dependencies->writer->failed |= tw_idmap_put(&drawn, pair, 1) < 0;
        writer_add_flow(dependencies->writer, writer_slice_tag(producer->id, false),
                        writer_slice_tag(consumer->id, consumer->start_ns <= producer->start_ns));
    }
    tw_idmap_finish(&drawn);
}

static void draw_path(struct dependencies *dependencies, const struct tw_steps *steps,
                      const struct tw_critical_path *path)
{
    struct writer *writer = dependencies->writer;
    uint64_t track = 0, reached = 0;

    for (uint32_t i = 0; i < path->steps.count; i++) {
        const struct tw_critical_step *step = &path->steps.items[i];
        const struct tw_exec_node *exec = tw_exec_tree_node(steps->tree, step->node);
        const struct tw_step_node *node = &steps->nodes[step->node];
        struct tw_exec_name title = tw_exec_tree_name(steps->tree, node->title);
        const char *name = title.text;
        uint64_t start = tw_idmap_get(&dependencies->starts, exec->id), end;

        /* The time that a build tool takes between its jobs has no one place. */
        if (step->is_own_time || start-- == 0)
            continue;
        end = start + (node->end_ns - exec->start_ns);
        start = start > reached ? start : reached;
        reached = end > start ? end : start;
        if (!track)
            track = writer_add_track(writer, 0, "Critical path", 0);
        writer_open_event(writer, EVENT_SLICE_BEGIN, track, (int64_t)start);
        writer_name_event(writer, "critical-path", name, strlen(name));
        annotate_int(writer, "exec", (int64_t)exec->id);
        annotate_string(writer, "adds", tw_describe_duration((int64_t)step->length_ns).text);
        annotate_string(writer, "whole_path", tw_describe_duration((int64_t)path->length_ns).text);
        writer_close(writer);
        writer_open_event(writer, EVENT_SLICE_END, track, (int64_t)reached);
        writer_close(writer);
    }
}

void dependencies_draw(struct dependencies *dependencies)
{
    struct tw_critical_path path = {0};
    struct tw_steps steps;

    tw_exec_tree_close(&dependencies->tree);
    if (tw_steps_init(&steps, &dependencies->tree, &dependencies->accesses) < 0 ||
        tw_critical_path_init(&path, &steps) < 0) {
        dependencies->writer->failed = true;
    } else {
        add_arrows(dependencies, &steps);
        writer_release(dependencies->writer);
        draw_path(dependencies, &steps, &path);
    }
    tw_critical_path_finish(&path);
    tw_steps_finish(&steps);
}
