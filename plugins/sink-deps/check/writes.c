/* Finds the files that two jobs write, with nothing to order them. */
#include "check/checker.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

#include <fnmatch.h>
#include <sys/param.h>

static bool are_ordered(struct graph *graph, uint32_t a, uint32_t b)
{
    return graph_orders(graph, a, b) || graph_orders(graph, b, a);
}

static bool needs_first(struct graph *graph, uint32_t target, uint32_t earlier)
{
    for (uint32_t at = graph->targets.items[target].first_edge; at;
         at = graph->edges.items[at].next) {
        const struct edge *edge = &graph->edges.items[at];

        if ((edge->normal > 0 || edge->is_order_only) && graph_orders(graph, earlier, edge->input))
            return true;
    }
    return false;
}

/* Whether the graph has it as declared, and not only because one job wrote both. */
static bool are_declared_in_order(struct graph *graph, uint32_t a, uint32_t b)
{
    const struct target *targets = graph->targets.items;

    if (graph->is_serial ||
        (targets[a].first_output && targets[a].first_output == targets[b].first_output))
        return true;
    if (graph_find_edge(graph, a, b) || graph_find_edge(graph, b, a))
        return needs_first(graph, a, b) || needs_first(graph, b, a);
    return are_ordered(graph, a, b);
}

/* If the very command that writes one target is in another's recipe too, both may run at once. */
static void check_line(struct checker *checker, struct build *build, const struct line *line)
{
    struct graph *graph = &build->graph;
    uint32_t file =
        tw_accesses_find(checker->accesses, checker->tree, graph_path(graph, line->target));
    const struct tw_file *entry = &checker->accesses->files.items[file];
    uint32_t writer = tw_accesses_writer(checker->accesses, entry->version)->node, command = writer;
    const struct line *other = &graph->lines.items[graph_find_line(graph, 0, line->key)];
    uint64_t key = tw_hash_add(line->key, build->node);

    other = other == line ? &graph->lines.items[line->next_alike] : other;
    while (command && checker_parent(checker, command) != build->node)
        command = checker_parent(checker, command);
    if (!command || entry->is_folder || checker->builds->jobs[command].key != line->key ||
        other->target == line->target || tw_idmap_get(&checker->reported, key) ||
        are_declared_in_order(graph, line->target, other->target))
        return;
    checker->builds->failed |= tw_idmap_put(&checker->reported, key, 1) < 0;
    key = tw_hash_add(
        tw_idmap_key(MIN(line->target, other->target), MAX(line->target, other->target)),
        build->node);
    if (tw_idmap_get(&checker->reported, key))
        return;
    checker->builds->failed |= tw_idmap_put(&checker->reported, key, 1) < 0;
    checker_report(
        checker, command,
        (struct problem){PROBLEM_RUNS_TWICE, entry->path, writer, writer, build, line->target,
                         other->target,
                         .overlapped = entry->version &&
                                       checker->accesses->versions.items[entry->version].previous});
}

void writes_check_rules(struct checker *checker, struct build *build)
{
    const struct graph *graph = &build->graph;

    for (uint32_t i = 1; i < graph->lines.count && !build->is_ninja; i++) {
        const struct line *line = &graph->lines.items[i];

        if (line->next_alike || graph_find_line(graph, 0, line->key) != i)
            check_line(checker, build, line);
    }
}

static bool is_under_flock(const struct checker *checker, uint32_t node, uint32_t command)
{
    for (; node >= command; node = checker_parent(checker, node)) {
        if (tw_word_is(
                tw_exec_tree_text(checker->tree, tw_exec_tree_node(checker->tree, node)->program),
                "flock"))
            return true;
    }
    return false;
}

static void check_writes(struct checker *checker, const struct tw_access *first,
                         const struct tw_access *second)
{
    const struct command *commands = checker->builds->jobs;
    const struct tw_file *file = &checker->accesses->files.items[second->file];
    struct pair pair;

    if (!checker_pair(checker, first->node, second->node, &pair) || !pair.build ||
        pair.first_target == pair.second_target ||
        pair.build->graph.targets.items[pair.first_target].is_makefile ||
        are_ordered(&pair.build->graph, pair.first_target, pair.second_target) ||
        tw_idmap_get(&checker->reported,
                     tw_hash_add(commands[pair.second].key, pair.build->node)) ||
        is_under_flock(checker, second->node, pair.second))
        return;
    /* A name with a pid in it comes again only when the pid does. */
    if (file->is_gone &&
        fnmatch("*[0-9][0-9][0-9]*", tw_word_basename(checker_path(checker, second->file)), 0) == 0)
        return;
    if (pair.build->text.has_pool) {
        checker_doubt(checker, pair.build, pair.second_target, UNCHECKED_POOL);
        return;
    }

    bool overlapped = tw_exec_tree_node(checker->tree, pair.second)->start_ns <
                      checker->steps->nodes[pair.first].end_ns;
    checker_report(checker, pair.second,
                   (struct problem){PROBLEM_WRITE, file->path, second->node, first->node,
                                    pair.build, pair.second_target, pair.first_target, true,
                                    overlapped});
}

void writes_check_files(struct checker *checker)
{
    const struct tw_accesses *accesses = checker->accesses;
    uint32_t *last = calloc(accesses->files.count, sizeof(*last));

    checker->builds->failed |= !last;
    for (uint32_t i = 1; last && i < accesses->versions.count; i++) {
        const struct tw_access *write = tw_accesses_writer(accesses, i);
        const struct tw_exec_node *node = tw_exec_tree_node(checker->tree, write->node);

        /* touch changes no content. */
        if (write->is_inherited || accesses->files.items[write->file].is_folder ||
            scope_of(checker, write->file) == SCOPE_OUTSIDE ||
            tw_word_is(tw_exec_tree_text(checker->tree, node->program), "touch"))
            continue;
        check_writes(checker, tw_accesses_writer(accesses, last[write->file]), write);
        last[write->file] = i;
    }
    free(last);
}
