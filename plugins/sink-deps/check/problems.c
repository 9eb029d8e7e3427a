#include "check/problems.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>

#include <unistd.h>

/* The scripts and records that a build system brings along are tools, wherever they lie. */
#define TOOL_FILES                                                                                 \
    "ar-lib compile config.guess config.log config.status config.sub depcomp install-sh libtool "  \
    "ltmain.sh missing mkinstalldirs test-driver ylwrap CMakeCache.txt Makefile build.ninja"

struct checker {
    struct problems *problems;
    struct builds *builds;
    const struct tw_steps *steps;
    const struct tw_exec_tree *tree;
    const struct tw_accesses *accesses;
    struct tw_intern toolchains; /* folders with a bin that has a program of the build */
    struct tw_idmap reported;
    uint32_t *written_by; /* by file: the latest step looked at that wrote it */
};

/* One use of a file by a step. */
struct use {
    const struct tw_access *access;
    uint32_t step;
    uint32_t file;
    uint32_t writer; /* the exec that wrote what it read, or else that wrote the file later */
    bool is_early;   /* it is the latter */
    const char *path;
};

static uint32_t parent_of(const struct checker *checker, uint32_t node)
{
    return tw_exec_tree_node(checker->tree, node)->parent;
}

static int find_toolchains(struct checker *checker)
{
    for (uint32_t i = 1; i < checker->tree->nodes.count; i++) {
        const char *exe =
            tw_exec_tree_text(checker->tree, tw_exec_tree_node(checker->tree, i)->exe);
        const char *name = tw_word_basename(exe), *start = checker->builds->files->places.project;
        size_t length = name - exe - strlen("/bin/");

        if (name - exe > (ptrdiff_t)strlen("/bin/") && tw_word_starts_with(exe + length, "/bin/") &&
            strncmp(exe, start, length) != 0 &&
            !checker->accesses->files.items[tw_accesses_find(checker->accesses, checker->tree, exe)]
                 .version &&
            !tw_intern_add(&checker->toolchains, exe, length))
            return -ENOMEM;
    }
    return 0;
}

static bool is_tool(const struct checker *checker, const struct use *use)
{
    static const char *const folders[] = {
        "/.git/",          "/__pycache__/",    "/node_modules/", "/site-packages/", "/.cache/",
        "/meson-private/", "/autom4te.cache/", "/.ccache/",      "/meson-info/",
    };
    const struct tw_exec_node *node = tw_exec_tree_node(checker->tree, use->access->node);
    const char *below = tw_place_below(checker->builds->files->places.project, use->path);
    const char *path = use->path, *own = below && below > path ? below - 1 : path;

    for (size_t i = 0; i < TW_COUNT_OF(folders); i++) {
        if (strstr(own, folders[i]))
            return true;
    }
    if (tw_word_is_in(tw_word_basename(path), TOOL_FILES) || tw_exec_name_is_probe_path(own))
        return true;
    if (use->writer)
        return false;
    for (const char *end = path + strlen(path); (end = memrchr(path, '/', end - path));) {
        if (tw_intern_find(&checker->toolchains, path, end - path))
            return true;
    }
    /* libtool keeps the real outputs of its targets in .libs. */
    return (use->access->is_loaded && !node->is_script) || strstr(own, "/.libs/");
}

static int add_problem(struct checker *checker, const struct use *use, struct problem problem)
{
    problem.path = use->file ? checker->accesses->files.items[use->file].path : use->access->path;

    uint64_t key =
        tw_hash_add((uintptr_t)problem.build,
                    tw_idmap_key(problem.build ? problem.target : use->step, problem.path));
    problem.reader = use->access->node;
    if (tw_idmap_get(&checker->reported, key))
        return 0;
    if (tw_idmap_put(&checker->reported, key, 1) < 0)
        return -ENOMEM;
    return TW_ARRAY_ADD(&checker->problems->list, problem);
}

/* The file may be known by its real path, or by the one that the program used. */
static uint32_t find_reached(const struct checker *checker, struct graph *graph, uint32_t target,
                             const struct use *use, enum relation relation)
{
    uint32_t real = graph_find(graph, use->path);
    uint32_t named = graph_find(graph, tw_exec_tree_text(checker->tree, use->access->path));

    if (graph_reaches(graph, target, real, relation))
        return real;
    return graph_reaches(graph, target, named, relation) ? named : 0;
}

/* A file that the run made, such as an intermediate one, does not count as always missing. */
static bool never_exists(const struct checker *checker, const struct graph *graph, uint32_t target)
{
    const char *path = graph_path(graph, target);

    return graph->targets.items[target].is_phony ||
           (!tw_accesses_find(checker->accesses, checker->tree, path) && access(path, F_OK) < 0);
}

static bool always_runs(const struct checker *checker, const struct build *build, uint32_t target)
{
    const struct graph *graph = &build->graph;

    for (uint32_t at = graph->targets.items[target].first_edge; at;
         at = graph->edges.items[at].next) {
        const struct edge *edge = &graph->edges.items[at];

        /* To ninja, a phony target with inputs is only another name for them. */
        if (edge->normal > 0 &&
            (build->tool == TOOL_MAKE || !graph->targets.items[edge->input].first_edge) &&
            never_exists(checker, graph, edge->input))
            return true;
    }
    return never_exists(checker, graph, target);
}

/* A job's files change together, as libtool's library does with the .la file that stands for it. */
static bool depends_on_same_job(const struct checker *checker, struct graph *graph, uint32_t target,
                                uint32_t writer)
{
    const struct tw_steps *steps = checker->steps;

    for (uint32_t at = steps->nodes[steps->nodes[writer].step].first_access; at;
         at = steps->next_access[at]) {
        const struct tw_access *access = &checker->accesses->list.items[at];
        uint32_t path = checker->accesses->files.items[access->file].path;

        if (access->op == TW_ACCESS_WRITE &&
            graph_reaches(graph, target, graph_find(graph, tw_exec_tree_text(checker->tree, path)),
                          REBUILDS))
            return true;
    }
    return false;
}

/* `maker` is the target for which this same build wrote the file; 0 if it did not. */
static bool is_missing(const struct checker *checker, struct build *build, uint32_t target,
                       uint32_t maker, const struct use *use)
{
    uint32_t input = graph_find(&build->graph, use->path);

    return !find_reached(checker, &build->graph, target, use, REBUILDS) &&
           !graph_reaches(&build->graph, target, maker, REBUILDS) &&
           !(input && build->graph.targets.items[input].is_makefile) &&
           !always_runs(checker, build, target) &&
           (maker || !use->writer ||
            !depends_on_same_job(checker, &build->graph, target, use->writer));
}

/* To depend on a file does not order its making, unless a rule is for that file. */
static uint32_t choose_input(const struct build *build, uint32_t maker, const struct use *use)
{
    uint32_t input = graph_find(&build->graph, use->path);

    return input && build->graph.targets.items[input].has_recipe ? input : maker;
}

static bool is_ordered(const struct checker *checker, struct build *build, uint32_t target,
                       uint32_t maker, const struct use *use)
{
    struct graph *graph = &build->graph;

    if (graph->is_serial || graph->targets.items[maker].is_makefile ||
        graph_reaches(graph, target, maker, ORDERS))
        return true;

    uint32_t input = find_reached(checker, graph, target, use, ORDERS);
    /* ninja learns who makes a module only while it builds. */
    return (input && (graph->targets.items[input].has_recipe ||
                      tw_word_is_in(tw_word_extension(use->path), "mod smod pcm gcm"))) ||
           (use->is_early && graph_reaches(graph, maker, target, ORDERS));
}

/* A file that is renamed into place is whole, however long its writer goes on. */
static bool did_overlap(const struct checker *checker, const struct use *use, uint32_t writing_job,
                        uint32_t reading_job)
{
    if (use->is_early)
        return tw_exec_tree_node(checker->tree, writing_job)->start_ns <
               checker->steps->nodes[reading_job].end_ns;
    return !checker->accesses->versions.items[use->access->version].is_moved &&
           tw_access_time(use->access, checker->tree) <
               tw_exec_tree_node(checker->tree, use->writer)->end_ns;
}

/* The nearest program above both the writer and the reader is the one that had to order them. */
static int check_order(struct checker *checker, const struct use *use)
{
    uint32_t writing_job = use->writer, reading_job = use->access->node;

    if (!tw_steps_find_siblings(checker->steps, &writing_job, &reading_job))
        return 0;

    struct build *build = builds_get(checker->builds, parent_of(checker, reading_job));
    uint32_t maker = checker->builds->targets[writing_job];
    struct problem problem = {.kind = PROBLEM_RACE, .writer = use->writer};

    problem.target = checker->builds->targets[reading_job];
    problem.overlapped = did_overlap(checker, use, writing_job, reading_job);
    if (!build || !maker || !problem.target) {
        bool is_own = tw_place_of(&checker->builds->files->places, use->path) == TW_PLACE_PROJECT;

        return problem.overlapped && is_own ? add_problem(checker, use, problem) : 0;
    }
    if (maker == problem.target || !build_owns(build, use->path) ||
        is_ordered(checker, build, problem.target, maker, use))
        return 0;
    problem.build = build;
    problem.overlapped |= use->is_early;
    problem.input = choose_input(build, maker, use);
    problem.is_order_only = reading_job == use->step &&
                            find_reached(checker, &build->graph, problem.target, use, REBUILDS);
    return add_problem(checker, use, problem);
}

static int check_input(struct checker *checker, const struct use *use)
{
    uint32_t tool = parent_of(checker, use->step);
    struct build *build = builds_get(checker->builds, tool);
    struct problem problem = {.kind = PROBLEM_MISSING, .build = build};
    uint32_t writing_job = use->writer, reading_job = use->step, maker = 0;

    problem.target = checker->builds->targets[use->step];
    if (!build || !problem.target || !build_owns(build, use->path))
        return 0;
    if (use->writer && tw_steps_find_siblings(checker->steps, &writing_job, &reading_job) &&
        reading_job == use->step) {
        maker = checker->builds->targets[writing_job];
        problem.writer = use->writer;
    }
    if (!is_missing(checker, build, problem.target, maker, use))
        return 0;
    /* To depend on a phony target that made the file would rebuild this one every time. */
    if (maker && !never_exists(checker, &build->graph, maker))
        problem.input = choose_input(build, maker, use);
    return add_problem(checker, use, problem);
}

/* A job that failed for want of a file may have stopped the build before the file's rule ran. */
static int check_unmade(struct checker *checker, struct use *use)
{
    const struct tw_access *access = use->access;

    use->path = tw_exec_tree_text(checker->tree, access->path);
    if (!tw_exec_process_failed(tw_exec_tree_process(checker->tree, use->step)) ||
        tw_accesses_find(checker->accesses, checker->tree, use->path) ||
        tw_exec_name_is_probe_path(use->path))
        return 0;

    struct build *build = builds_get(checker->builds, parent_of(checker, use->step));
    struct problem problem = {.kind = PROBLEM_RACE, .build = build, .overlapped = true};
    problem.target = checker->builds->targets[use->step];
    if (!build || !problem.target || !(problem.input = graph_find(&build->graph, use->path)) ||
        !build->graph.targets.items[problem.input].has_recipe ||
        build->graph.targets.items[problem.input].is_phony ||
        graph_reaches(&build->graph, problem.target, problem.input, ORDERS))
        return 0;
    return add_problem(checker, use, problem);
}

/* A search misses many files. That matters only if the program then failed. */
static bool read_use(const struct checker *checker, struct use *use)
{
    const struct tw_access *access = use->access;

    use->file = access->file;
    if (access->op == TW_ACCESS_MISSING &&
        tw_exec_process_failed(tw_exec_tree_process(checker->tree, access->node)))
        use->file = tw_accesses_find(checker->accesses, checker->tree,
                                     tw_exec_tree_text(checker->tree, access->path));
    else if (!tw_access_consumes(access))
        return false;

    const struct tw_file *file = &checker->accesses->files.items[use->file];
    if (!use->file || file->is_gone || file->is_folder || file->is_special ||
        checker->written_by[use->file] == use->step || (!access->file && !file->version))
        return false;
    use->is_early = !access->version && file->version;
    use->writer =
        tw_accesses_writer(checker->accesses, use->is_early ? file->version : access->version)
            ->node;
    use->path = tw_exec_tree_text(checker->tree, file->path);

    /* A build tool writes response files and the like for its own jobs. */
    if (use->writer && use->writer == parent_of(checker, use->step))
        return false;
    return tw_place_of(&checker->builds->files->places, use->path) < TW_PLACE_SYSTEM &&
           !is_tool(checker, use);
}

/* Before version 4.4, make raises MAKELEVEL for a recipe but not for $(shell). */
static bool is_shell_function(const struct checker *checker, uint32_t step)
{
    const struct tw_exec_store *store = &checker->tree->store;
    const struct tw_exec_node *node = tw_exec_tree_node(checker->tree, step);
    const struct tw_exec_node *tool = tw_exec_tree_node(checker->tree, node->parent);

    return ask_identify(checker->tree, node->parent) == TOOL_MAKE &&
           tw_exec_store_getenv(store, node->env, "MAKELEVEL") ==
               tw_exec_store_getenv(store, tool->env, "MAKELEVEL");
}

static void count_step(struct checker *checker, uint32_t step)
{
    uint32_t tool = parent_of(checker, step);

    if (!tool || ask_identify(checker->tree, tool) == TOOL_OTHER)
        checker->problems->unchecked += checker->steps->nodes[tool].is_scheduler;
    else if (builds_get(checker->builds, tool) && checker->builds->targets[step])
        checker->problems->checked++;
    else if (builds_get(checker->builds, tool) && !is_shell_function(checker, step))
        checker->problems->unmatched++;
}

static int check_step(struct checker *checker, uint32_t step)
{
    const struct tw_steps *steps = checker->steps;
    const struct tw_access *list = checker->accesses->list.items;
    bool has_output = false;
    int error = 0;

    for (uint32_t at = steps->nodes[step].first_access; at; at = steps->next_access[at]) {
        const struct tw_file *file = &checker->accesses->files.items[list[at].file];

        if (list[at].op != TW_ACCESS_WRITE)
            continue;
        checker->written_by[list[at].file] = step;
        has_output |= tw_file_is_output(file) && !file->is_folder &&
                      !tw_exec_name_is_probe_path(tw_exec_tree_text(checker->tree, file->path));
    }
    if (has_output)
        count_step(checker, step);
    for (uint32_t at = steps->nodes[step].first_access; error == 0 && at;
         at = steps->next_access[at]) {
        struct use use = {.access = &list[at], .step = step};

        if (read_use(checker, &use) && use.writer)
            error = check_order(checker, &use);
        else if (list[at].op == TW_ACCESS_MISSING)
            error = check_unmade(checker, &use);
    }
    /* A second pass, so that the graph's search for one relation is not begun again and again. */
    for (uint32_t at = steps->nodes[step].first_access; error == 0 && at;
         at = steps->next_access[at]) {
        struct use use = {.access = &list[at], .step = step};

        if (list[at].file && !list[at].is_via_link && read_use(checker, &use))
            error = check_input(checker, &use);
    }
    return error;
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
    struct checker checker = {
        problems, builds, steps, steps->tree, &builds->files->accesses, .written_by = NULL};

    checker.written_by = calloc(checker.accesses->files.count, sizeof(*checker.written_by));
    int error = checker.written_by ? find_toolchains(&checker) : -ENOMEM;
    for (uint32_t i = 1; error == 0 && i < checker.tree->nodes.count; i++) {
        const char *cwd = tw_exec_tree_text(checker.tree, tw_exec_tree_node(checker.tree, i)->cwd);

        if (steps->nodes[i].step == i && !steps->nodes[i].is_scheduler &&
            !tw_exec_name_is_probe_path(cwd))
            error = check_step(&checker, i);
    }
    TW_ARRAY_SORT(&problems->list, compare_problems);
    free(checker.written_by);
    tw_intern_finish(&checker.toolchains);
    tw_idmap_finish(&checker.reported);
    return builds->failed ? -ENOMEM : error;
}
