#include "check/checker.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

bool checker_pair(const struct checker *checker, uint32_t first, uint32_t second, struct pair *pair)
{
    if (!first || !second || !tw_steps_find_siblings(checker->steps, &first, &second))
        return false;
    *pair =
        (struct pair){first, second, builds_get(checker->builds, checker_parent(checker, first)),
                      checker->builds->jobs[first].target, checker->builds->jobs[second].target};
    if (!pair->first_target || !pair->second_target)
        pair->build = NULL;
    return true;
}

/* A search misses many files. That matters only if the program then failed. */
bool checker_read_use(const struct checker *checker, struct use *use)
{
    const struct tw_access *access = use->access;

    use->file = access->file;
    if (access->op == TW_ACCESS_MISSING && !access->is_writing &&
        tw_exec_process_failed(tw_exec_tree_process(checker->tree, access->node)))
        use->file = tw_accesses_find(checker->accesses, checker->tree,
                                     tw_exec_tree_text(checker->tree, access->path));
    else if (!tw_access_consumes(access))
        return false;

    const struct tw_file *file = &checker->accesses->files.items[use->file];
    if (scope_of(checker, use->file) != SCOPE_PROJECT || file->is_gone || file->is_folder ||
        checker->written_by[use->file] == use->step || (!access->file && !file->version))
        return false;
    use->is_early = !access->version && file->version;
    use->writer =
        tw_accesses_writer(checker->accesses, use->is_early ? file->version : access->version)
            ->node;
    use->path = checker_path(checker, use->file);
    /* A build tool writes response files and the like for its own jobs. */
    if (use->writer)
        return use->writer != checker_parent(checker, use->step);
    return !access->is_loaded || tw_exec_tree_node(checker->tree, access->node)->is_script;
}

uint32_t checker_find_reached(const struct checker *checker, struct graph *graph, uint32_t target,
                              const struct use *use, enum relation relation)
{
    uint32_t input = graph_find(graph, use->path);

    if (graph_reaches(graph, target, input, relation))
        return input;
    input = graph_find(graph, tw_exec_tree_text(checker->tree, use->access->path));
    return graph_reaches(graph, target, input, relation) ? input : 0;
}

/* To depend on a file does not order its making, unless a rule is for that file. */
uint32_t checker_choose_input(const struct graph *graph, uint32_t maker, const char *path)
{
    uint32_t input = graph_find(graph, path);

    return input && graph->targets.items[input].has_recipe ? input : maker;
}

void checker_doubt(struct checker *checker, const struct build *build, uint32_t target,
                   enum unchecked reason)
{
    uint64_t key = tw_idmap_key(build->node, target), known = tw_idmap_get(&checker->doubts, key);

    if (!known || reason + 1 < known)
        checker->builds->failed |= tw_idmap_put(&checker->doubts, key, reason + 1) < 0;
}

/* No result of a $(shell) is likely to add a file that no line of the makefiles names. */
static bool is_sure(const struct checker *checker, uint32_t command, const struct problem *problem)
{
    const struct build *build = problem->build;
    const char *name = tw_word_basename(tw_exec_tree_text(checker->tree, problem->path));

    if (!build || build->reading == READING_SAME)
        return true;
    return build->reading == READING_CONFINED && problem->kind == PROBLEM_MISSING &&
           !problem->writer && checker->builds->jobs[command].line &&
           !build_text_mentions(&build->text, name, strlen(name));
}

void checker_report(struct checker *checker, uint32_t command, struct problem problem)
{
    uint32_t owner = problem.build ? problem.target : checker->steps->nodes[problem.reader].step;
    uint64_t key =
        tw_hash_add(problem.build ? problem.build->node : 0, tw_idmap_key(owner, problem.path));

    if (!is_sure(checker, command, &problem)) {
        checker_doubt(checker, problem.build, problem.target, UNCHECKED_READ_DIFFERENTLY);
        /* That the two ran at once needs no graph. */
        if (problem.kind != PROBLEM_READ || !problem.overlapped || !problem.writer)
            return;
    }
    if (!tw_idmap_get(&checker->reported, key))
        checker->builds->failed |= tw_idmap_put(&checker->reported, key, 1) < 0 ||
                                   TW_ARRAY_ADD(&checker->problems->list, problem) < 0;
}
