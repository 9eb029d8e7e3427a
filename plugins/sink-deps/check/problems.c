#include "check/checker.h"

#include <sys/param.h>

/* What regenerates a build file is its generator's own business, as are the trials of a compiler.
 */
static bool is_to_check(const struct checker *checker, uint32_t step)
{
    const struct tw_exec_node *node = tw_exec_tree_node(checker->tree, step);
    const struct command *command = &checker->builds->jobs[step];

    if (checker->steps->nodes[step].step != step || checker->steps->nodes[step].is_scheduler ||
        command->is_shell_call || command->is_expansion ||
        tw_file_is_trial(tw_exec_tree_text(checker->tree, node->cwd)))
        return false;

    const struct build *build = builds_get(checker->builds, node->parent);
    return !build || !command->target || !build->graph.targets.items[command->target].is_makefile ||
           (!build->is_ninja && !build->text.generator);
}

/* Returns whether the step left a file. */
static bool mark_writes(struct checker *checker, uint32_t step)
{
    const struct tw_steps *steps = checker->steps;
    bool has_output = false;

    for (uint32_t at = steps->nodes[step].first_access; at; at = steps->next_access[at]) {
        const struct tw_access *access = &checker->accesses->list.items[at];
        const struct tw_file *file = &checker->accesses->files.items[access->file];

        if (access->op == TW_ACCESS_WRITE)
            checker->written_by[access->file] = step;
        else if (access->op != TW_ACCESS_TOUCH)
            continue;
        has_output |= !file->is_gone && !file->is_special && !file->is_folder &&
                      !tw_file_kind_is_private(tw_accesses_kind(checker->accesses, access->file));
    }
    return has_output;
}

/* UNCHECKED_REASONS if it was checked. */
static enum unchecked judge_step(const struct checker *checker, uint32_t step)
{
    const struct build *build = builds_ask(checker->builds, checker_parent(checker, step));
    const struct command *command = &checker->builds->jobs[step];

    if (!build || !build->is_known)
        return build ? UNCHECKED_NO_GRAPH : UNCHECKED_OTHER_TOOL;
    if (build->reading == READING_CHANGED)
        return UNCHECKED_CHANGED;
    if (build->reading == READING_PARTIAL || (build->reading == READING_CONFINED && !command->line))
        return UNCHECKED_READ_DIFFERENTLY;

    uint64_t doubt = tw_idmap_get(&checker->doubts, tw_idmap_key(build->node, command->target));
    return !command->target ? UNCHECKED_NO_TARGET : doubt ? doubt - 1 : UNCHECKED_REASONS;
}

static void count_jobs(struct checker *checker, const uint32_t *steps, uint32_t count)
{
    struct tw_idmap jobs = {0};
    uint64_t value;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t target = checker->builds->jobs[steps[i]].target;
        uint64_t key = tw_idmap_key(target ? checker_parent(checker, steps[i]) : steps[i], target);
        uint64_t known = tw_idmap_get(&jobs, key);

        value = judge_step(checker, steps[i]) + 1;
        checker->builds->failed |= tw_idmap_put(&jobs, key, known ? MIN(known, value) : value) < 0;
    }
    for (size_t cursor = 0; (value = tw_idmap_next(&jobs, &cursor, NULL));) {
        if (value - 1 == UNCHECKED_REASONS)
            checker->problems->checked++;
        else
            checker->problems->unchecked[value - 1]++;
    }
    tw_idmap_finish(&jobs);
}

/* A tool that started nothing is not asked. */
static void ask_tools(struct checker *checker)
{
    for (uint32_t i = 1; i < checker->tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(checker->tree, i);

        if (checker->steps->nodes[i].is_scheduler && node->first_child &&
            !tw_file_is_trial(tw_exec_tree_text(checker->tree, node->cwd)))
            builds_ask(checker->builds, i);
    }
}

static void check_all(struct checker *checker)
{
    TW_ARRAY(uint32_t) counted = {0};
    struct builds *builds = checker->builds;

    scope_init(checker);
    ask_tools(checker);
    for (uint32_t i = 1; i < checker->tree->nodes.count && !builds->failed; i++) {
        struct build *build = tw_idmap_get_ptr(&builds->by_node, i);

        if (build && build->is_known) {
            scope_add_build(checker, build);
            writes_check_rules(checker, build);
        }
    }
    writes_check_files(checker);
    folders_check(checker);
    for (uint32_t i = 1; i < checker->tree->nodes.count && !builds->failed; i++) {
        const struct command *command = &builds->jobs[i];

        if (!is_to_check(checker, i))
            continue;
        if (mark_writes(checker, i) ||
            (command->target && tw_exec_process_failed(tw_exec_tree_process(checker->tree, i))))
            builds->failed |= TW_ARRAY_ADD(&counted, i) < 0;
        reads_check(checker, i);
        inputs_check(checker, i);
    }
    count_jobs(checker, counted.items, counted.count);
    TW_ARRAY_FINISH(&counted);
}

static int compare_problems(const void *left, const void *right)
{
    const struct problem *a = left, *b = right;

    if (a->kind != b->kind)
        return TW_ARRAY_ORDER(a->kind, b->kind);
    return a->reader != b->reader ? TW_ARRAY_ORDER(a->reader, b->reader)
                                  : TW_ARRAY_ORDER(a->path, b->path);
}

int problems_find(struct problems *problems, struct builds *builds)
{
    const struct tw_steps *steps = builds->steps;
    struct checker checker = {problems, builds, steps, steps->tree,
                              .accesses = &builds->files->accesses};
    struct build *build;

    checker.written_by = calloc(checker.accesses->files.count, sizeof(*checker.written_by));
    checker.scopes = calloc(checker.accesses->files.count, sizeof(*checker.scopes));
    builds->failed |= !checker.written_by || !checker.scopes;
    if (!builds->failed)
        check_all(&checker);
    for (size_t cursor = 0; (build = tw_idmap_next_ptr(&builds->by_node, &cursor, NULL));)
        builds->failed |= build->graph.failed;
    TW_ARRAY_SORT(&problems->list, compare_problems);
    free(checker.written_by);
    free(checker.scopes);
    tw_intern_finish(&checker.folders);
    tw_intern_finish(&checker.toolchains);
    tw_idmap_finish(&checker.reported);
    tw_idmap_finish(&checker.doubts);
    return builds->failed || steps->tree->store.out_of_memory ? -ENOMEM : 0;
}
