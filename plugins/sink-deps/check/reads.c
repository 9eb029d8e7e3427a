/* Finds the jobs that use a file, or fail for want of it, and do not wait for its maker. */
#include "check/checker.h"

#include <tracewire/sdk/base/words.h>

#include <unistd.h>

/* ninja learns from a dyndep file, while it builds, what else a statement makes. */
static bool has_dyndep(const struct build *build, uint32_t target)
{
    const struct graph *graph = &build->graph;

    for (uint32_t at = graph->targets.items[target].first_edge; at && build->is_ninja;
         at = graph->edges.items[at].next) {
        if (graph->targets.items[graph->edges.items[at].input].is_makefile)
            return true;
    }
    return false;
}

static bool is_ordered(const struct checker *checker, const struct pair *pair,
                       const struct use *use)
{
    struct graph *graph = &pair->build->graph;

    if (graph->targets.items[pair->first_target].is_makefile ||
        graph_orders(graph, pair->first_target, pair->second_target))
        return true;

    uint32_t input = checker_find_reached(checker, graph, pair->second_target, use, ORDERS);
    return (input && (graph->targets.items[input].has_recipe ||
                      has_dyndep(pair->build, pair->first_target))) ||
           (use->is_early && graph_orders(graph, pair->second_target, pair->first_target));
}

/* A file that is renamed into place is whole, however long its writer goes on. */
static bool did_overlap(const struct checker *checker, const struct pair *pair,
                        const struct use *use)
{
    if (use->is_early)
        return tw_exec_tree_node(checker->tree, pair->first)->start_ns <
               checker->steps->nodes[pair->second].end_ns;
    return !checker->accesses->versions.items[use->access->version].is_moved &&
           tw_access_time(use->access, checker->tree) <
               tw_exec_tree_node(checker->tree, use->writer)->end_ns;
}

/* The second reading finds files with a wildcard that the build's own could not. */
static bool may_be_globbed(const struct checker *checker, const struct pair *pair,
                           const struct use *use)
{
    struct graph *graph = &pair->build->graph;
    const char *name = tw_word_basename(use->path),
               *own = tw_word_basename(graph_path(graph, pair->second_target));

    /* A pattern rule gives x.o its x.c, whatever a wildcard finds. */
    return !graph->is_serial && !graph->targets.items[pair->first_target].is_makefile &&
           checker->accesses->files.items[use->file].mtime_ns <= TW_MTIME_UNKNOWN &&
           strncmp(name, own, strcspn(name, ".") + 1) != 0 &&
           build_text_may_glob(&pair->build->text, use->path) &&
           checker_find_reached(checker, graph, pair->second_target, use, ORDERS);
}

static void check_order(struct checker *checker, const struct use *use)
{
    struct problem problem = {PROBLEM_READ, checker->accesses->files.items[use->file].path,
                              use->access->node, .writer = use->writer};
    struct pair pair;

    if (!checker_pair(checker, use->writer, use->access->node, &pair))
        return;
    problem.overlapped = did_overlap(checker, &pair, use);
    if (!pair.build) {
        if (problem.overlapped)
            checker_report(checker, 0, problem);
        return;
    }
    if (pair.first_target == pair.second_target)
        return;
    if (is_ordered(checker, &pair, use)) {
        if (!may_be_globbed(checker, &pair, use))
            return;
        checker_doubt(checker, pair.build, pair.second_target, UNCHECKED_WILDCARD);
        if (!problem.overlapped && use->access->file)
            return;
    }
    problem.build = pair.build;
    problem.target = pair.second_target;
    problem.overlapped |= use->is_early && pair.build->reading == READING_SAME;
    problem.input = checker->steps->nodes[pair.first].is_scheduler
                        ? pair.first_target
                        : checker_choose_input(&pair.build->graph, pair.first_target, use->path);
    problem.is_order_only =
        pair.second == use->step &&
        checker_find_reached(checker, &pair.build->graph, problem.target, use, REBUILDS);
    checker_report(checker, pair.second, problem);
}

/* The failure may have stopped the build before the file's rule ran, in this make or one above. */
static void check_unmade(struct checker *checker, uint32_t node, const char *path,
                         enum problem_kind kind)
{
    for (uint32_t at = node; at; at = checker_parent(checker, at)) {
        struct build *build = builds_get(checker->builds, checker_parent(checker, at));
        struct problem problem = {kind, .reader = node, .build = build, .overlapped = true};

        problem.target = checker->builds->jobs[at].target;
        if (!build || !problem.target || !(problem.input = graph_find(&build->graph, path)))
            continue;

        const struct target *input = &build->graph.targets.items[problem.input];
        if (!input->has_recipe || (input->is_phony && kind != PROBLEM_FOLDER))
            continue;
        if (graph_reaches(&build->graph, problem.target, problem.input, ORDERS))
            return;
        problem.path =
            tw_exec_store_add_text(&checker->builds->files->report.tree.store, path, strlen(path));
        problem.is_order_only = kind == PROBLEM_FOLDER;
        checker_report(checker, at, problem);
        return;
    }
}

/* Whether nothing was there when that exec ended. */
static bool was_absent(const struct checker *checker, uint32_t node, const char *path)
{
    const struct tw_file *file =
        &checker->accesses->files.items[tw_accesses_find(checker->accesses, checker->tree, path)];
    const struct tw_access *first = &checker->accesses->list.items[file->first_access];

    if (!file->first_access)
        return !file->path && access(path, F_OK) < 0;
    return first->op == TW_ACCESS_WRITE && file->mtime_ns == TW_MTIME_ABSENT &&
           tw_access_time(first, checker->tree) >
               tw_exec_tree_node(checker->tree, node)->start_ns &&
           checker->steps->nodes[first->node].step != checker->steps->nodes[node].step;
}

static void check_miss(struct checker *checker, const struct tw_access *access,
                       struct tw_buffer *scratch)
{
    const char *path = tw_exec_tree_text(checker->tree, access->path), *end = strrchr(path, '/');

    if (!access->is_writing) {
        if (tw_file_kind_by_name(tw_word_basename(path)) <= TW_FILE_NOTE)
            check_unmade(checker, access->node, path, PROBLEM_READ);
    } else if (end) {
        tw_buffer_clear(scratch);
        tw_buffer_add(scratch, path, end - path);
        if (was_absent(checker, access->node, tw_buffer_string(scratch)))
            check_unmade(checker, access->node, tw_buffer_string(scratch), PROBLEM_FOLDER);
    }
}

/* cp, a compiler driver and a shell look with stat, which gives no event, so go by the words. */
static void check_arguments(struct checker *checker, uint32_t node, struct tw_buffer *scratch)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(checker->tree, node);
    struct tw_exec_list args = tw_exec_tree_list(checker->tree, exec->args);

    for (uint32_t i = 0; i < args.count; i++) {
        const char *word = tw_exec_tree_text(checker->tree, args.items[i]);

        if (*word == '-' || (i == 0 && !strchr(word, '/')))
            continue;
        tw_buffer_clear(scratch);
        tw_place_add_absolute(scratch, tw_exec_tree_text(checker->tree, exec->cwd), word);
        if (was_absent(checker, node, tw_buffer_string(scratch)))
            check_unmade(checker, node, tw_buffer_string(scratch), PROBLEM_READ);
    }
}

static bool has_failed(const struct checker *checker, uint32_t node)
{
    return tw_exec_process_failed(tw_exec_tree_process(checker->tree, node));
}

void reads_check(struct checker *checker, uint32_t step)
{
    const struct tw_steps *steps = checker->steps;
    struct tw_buffer scratch = {0};
    uint32_t last = 0;

    for (uint32_t at = steps->nodes[step].first_access; at; at = steps->next_access[at]) {
        const struct tw_access *access = &checker->accesses->list.items[at];
        struct use use = {.access = access, .step = step};
        bool failed = has_failed(checker, step) && has_failed(checker, access->node);

        if (checker_read_use(checker, &use) && use.writer)
            check_order(checker, &use);
        else if (failed && access->op == TW_ACCESS_MISSING)
            check_miss(checker, access, &scratch);
        if (failed && access->is_loaded && access->node != last)
            check_arguments(checker, last = access->node, &scratch);
    }
    if (tw_exec_tree_node(checker->tree, step)->result != 0 && checker->builds->jobs[step].target)
        check_arguments(checker, step, &scratch);
    checker->builds->failed |= scratch.failed;
    tw_buffer_finish(&scratch);
}
