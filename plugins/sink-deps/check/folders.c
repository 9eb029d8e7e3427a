/* Finds the jobs that write into a folder which another job makes, and do not wait for that. */
#include "check/checker.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

/* A program that would have made a folder, had that not been there. */
struct attempt {
    uint32_t node;
    uint32_t next; /* of the same path */
};

struct attempts {
    TW_ARRAY(struct attempt) list;
    /* 1 more than the last. Path 0 has those where only the command says so: `test -d x || mkdir
     * x`. */
    struct tw_idmap by_path;
};

static const char *program_of(const struct checker *checker, uint32_t node)
{
    return tw_exec_tree_text(checker->tree, tw_exec_tree_node(checker->tree, node)->program);
}

static bool mentions(const struct checker *checker, uint32_t node, const char *text)
{
    struct tw_exec_list args =
        tw_exec_tree_list(checker->tree, tw_exec_tree_node(checker->tree, node)->argv);

    for (uint32_t i = 0; i < args.count; i++) {
        if (strstr(tw_exec_tree_text(checker->tree, args.items[i]), text))
            return true;
    }
    return false;
}

static int add_attempt(struct attempts *attempts, uint32_t node, uint32_t path)
{
    struct attempt attempt = {node, tw_idmap_get(&attempts->by_path, path)};

    return TW_ARRAY_ADD(&attempts->list, attempt) < 0
               ? -ENOMEM
               : tw_idmap_put(&attempts->by_path, path, attempts->list.count);
}

static bool comes_before(const struct checker *checker, uint32_t earlier, uint32_t later)
{
    struct pair pair;

    return !checker_pair(checker, earlier, later, &pair) || !pair.build ||
           pair.build->graph.targets.items[pair.first_target].is_makefile ||
           graph_orders(&pair.build->graph, pair.first_target, pair.second_target);
}

/* A script or a program that we do not know may look for the folder, and make it if need be. */
static bool makes_no_folders(const struct checker *checker, uint32_t node)
{
    const unsigned plain = TW_TOOL_COMPILER | TW_TOOL_LINKER | TW_TOOL_ARCHIVER | TW_TOOL_LAUNCHER |
                           TW_TOOL_UTILITY | TW_TOOL_WRAPPER;

    for (uint32_t at = node, step = checker->steps->nodes[node].step; at >= step;
         at = checker_parent(checker, at)) {
        struct tw_exec_name name = tw_exec_tree_name(checker->tree, at);

        if (tw_tool_is(program_of(checker, at), TW_TOOL_SHELL)
                ? !tw_word_starts_with(name.text + name.program_length, " -c") ||
                      mentions(checker, at, "mkdir")
                : !tw_tool_is(program_of(checker, at), plain))
            return false;
    }
    return true;
}

/* A rule for the folder, or for a stamp in it, does not run if that is there already. */
static bool has_own_rule(const struct checker *checker, uint32_t step, const char *folder)
{
    struct build *build = builds_get(checker->builds, checker_parent(checker, step));
    uint32_t rule = build ? graph_find(&build->graph, folder) : 0;

    return !build || build->is_ninja || !checker->builds->jobs[step].target ||
           (rule && build->graph.targets.items[rule].has_recipe &&
            graph_orders(&build->graph, rule, checker->builds->jobs[step].target));
}

static bool is_attempted(const struct checker *checker, const struct attempts *attempts,
                         uint32_t folder, uint32_t node)
{
    const char *name = tw_word_basename(checker_path(checker, folder));
    const uint32_t paths[] = {checker->accesses->files.items[folder].path, 0};

    for (size_t i = 0; i < TW_COUNT_OF(paths); i++) {
        for (uint32_t at = tw_idmap_get(&attempts->by_path, paths[i]); at;
             at = attempts->list.items[at - 1].next) {
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `at` is the number of an item */
            uint32_t maker = attempts->list.items[at - 1].node;

            if ((paths[i] || mentions(checker, maker, name)) && comes_before(checker, maker, node))
                return true;
        }
    }
    return false;
}

static void check_write(struct checker *checker, const struct attempts *attempts,
                        const struct tw_access *write)
{
    uint32_t index = checker->accesses->files.items[write->file].folder;
    const struct tw_file *folder = &checker->accesses->files.items[index];
    const struct tw_access *made = tw_accesses_writer(checker->accesses, folder->version);
    struct pair pair;

    if (!folder->version || made > write || scope_of(checker, index) != SCOPE_PROJECT ||
        comes_before(checker, made->node, write->node) ||
        tw_word_is(program_of(checker, made->node), program_of(checker, write->node)) ||
        !makes_no_folders(checker, write->node) ||
        has_own_rule(checker, checker->steps->nodes[write->node].step,
                     checker_path(checker, index)) ||
        is_attempted(checker, attempts, index, write->node) ||
        !checker_pair(checker, made->node, write->node, &pair))
        return;
    checker_report(checker, pair.second,
                   (struct problem){PROBLEM_FOLDER, folder->path, write->node, made->node,
                                    pair.build, pair.second_target,
                                    checker_choose_input(&pair.build->graph, pair.first_target,
                                                         checker_path(checker, index)),
                                    .is_order_only = true});
}

/* The attempts are gathered on the way, so the latest come first, and most often that is the job's
 * own. */
void folders_check(struct checker *checker)
{
    const struct tw_accesses *accesses = checker->accesses;
    struct attempts attempts = {0};
    int error = 0;

    for (uint32_t i = 1, seen = 0; error == 0 && i < accesses->list.count; i++) {
        const struct tw_access *access = &accesses->list.items[i];

        while (error == 0 && seen < access->node) {
            seen++;
            if (checker->steps->nodes[seen].step == seen && mentions(checker, seen, "mkdir"))
                error = add_attempt(&attempts, seen, 0);
        }
        if (error == 0 && access->op == TW_ACCESS_EXISTS)
            error = add_attempt(&attempts, access->node, access->path);
        else if (access->op == TW_ACCESS_WRITE && !access->is_inherited &&
                 !accesses->files.items[access->file].is_folder)
            check_write(checker, &attempts, access);
    }
    checker->builds->failed |= error < 0;
    TW_ARRAY_FINISH(&attempts.list);
    tw_idmap_finish(&attempts.by_path);
}
