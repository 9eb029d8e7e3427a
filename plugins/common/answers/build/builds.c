#include "answers/build/builds.h"

#include "answers/build/ask.h"
#include "answers/build/jobs.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <limits.h>
#include <sys/stat.h>

int builds_init(struct builds *builds, struct tw_file_report *files, const struct tw_steps *steps)
{
    *builds = (struct builds){.files = files, .steps = steps};
    builds->jobs = calloc(steps->tree->nodes.count, sizeof(*builds->jobs));
    return builds->jobs ? 0 : -ENOMEM;
}

void builds_finish(struct builds *builds)
{
    struct build *build;

    for (size_t cursor = 0; (build = tw_idmap_next_ptr(&builds->by_node, &cursor, NULL));) {
        graph_finish(&build->graph);
        build_text_finish(&build->text);
        tw_buffer_finish(&build->problem);
        free(build);
    }
    tw_idmap_finish(&builds->by_node);
    tw_idmap_finish(&builds->real_by_path);
    tw_intern_finish(&builds->paths);
    free(builds->jobs);
}

static const char *path_of(const struct builds *builds, uint32_t file)
{
    return tw_exec_tree_text(builds->steps->tree, builds->files->accesses.files.items[file].path);
}

static bool has_changed(const struct builds *builds, const struct tw_access *access)
{
    const struct tw_file *file = &builds->files->accesses.files.items[access->file];
    struct stat status;

    /* If the run wrote it again, the tool has read it again. */
    if (access->version != file->version || file->is_gone || access->mtime_ns <= TW_MTIME_UNKNOWN)
        return false;
    return stat(path_of(builds, access->file), &status) < 0 ||
           status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec != access->mtime_ns;
}

/* Whether the tool itself read a file as part of its graph. */
static bool is_build_file(const struct builds *builds, const struct tw_access *access)
{
    enum tw_file_kind kind = tw_accesses_kind(&builds->files->accesses, access->file);

    if (access->op != TW_ACCESS_READ || access->is_loaded || access->is_inherited ||
        access->is_via_link || kind == TW_FILE_NOTE || kind == TW_FILE_STATE)
        return false;

    const char *path = path_of(builds, access->file);
    return tw_place_of(&builds->files->places, path) < TW_PLACE_SYSTEM || strstr(path, "akefile") ||
           tw_word_is_in(tw_word_extension(path), "mk ninja");
}

/* The next run of CMake's makefiles gathers the depfiles. Those of the tool's own jobs come later.
 */
static bool is_later_depfile(const struct builds *builds, const struct build *build,
                             const struct tw_access *access)
{
    const struct tw_accesses *accesses = &builds->files->accesses;
    const struct tw_file *file = &accesses->files.items[access->file];
    uint32_t writer = builds->steps->nodes[tw_accesses_writer(accesses, file->version)->node].step;

    if (build->is_ninja || access->op != TW_ACCESS_READ || file->kind != TW_FILE_NOTE)
        return false;
    return access->version == file->version
               ? has_changed(builds, access)
               : tw_exec_tree_node(builds->steps->tree, writer)->parent != build->node;
}

/* Call it before the tool is asked, and again to mark those files in its graph. */
static void read_build_files(struct builds *builds, struct build *build)
{
    const struct tw_steps *steps = builds->steps;

    for (uint32_t at = steps->nodes[build->node].first_access; at; at = steps->next_access[at]) {
        const struct tw_access *access = &builds->files->accesses.list.items[at];
        const char *path = path_of(builds, access->file);
        uint32_t target = build->is_known ? graph_find(&build->graph, path) : 0;

        if (target && is_later_depfile(builds, build, access))
            ask_depfile(&build->graph, path, target);
        if (!is_build_file(builds, access))
            continue;
        if (target)
            build->graph.targets.items[target].is_makefile = true;
        if (build->is_known)
            continue;
        build_text_add_file(&build->text, path, !build->is_ninja);
        if (has_changed(builds, access))
            build->reading = READING_CHANGED;
    }
}

/* Where a path leads; "" if nowhere. The graphs of a recursive make share most of their files. */
static const char *resolve(struct builds *builds, const char *path)
{
    char real[PATH_MAX];
    uint32_t name = tw_intern_add(&builds->paths, path, strlen(path));
    uint32_t known = tw_idmap_get(&builds->real_by_path, name);

    if (!known) {
        if (!realpath(path, real))
            *real = '\0';
        known = tw_intern_add(&builds->paths, real, strlen(real));
        builds->failed |= !name || !known || tw_idmap_put(&builds->real_by_path, name, known) < 0;
    }
    return tw_intern_get(&builds->paths, known, NULL);
}

/* Events have real paths. The spelling matters: after a link, ".." does not lead back. */
static void follow_links(struct builds *builds, struct graph *graph)
{
    struct tw_buffer spelled = {0};

    for (uint32_t i = 1, count = graph->targets.count; i < count && !graph->failed; i++) {
        const char *name = graph_name(graph, i);

        tw_buffer_clear(&spelled);
        tw_buffer_printf(&spelled, "%s/%s", *name == '/' ? "" : graph->directory, name);

        const char *real =
            resolve(builds, strstr(name, "..") ? tw_buffer_string(&spelled) : graph_path(graph, i));
        if (*real && strcmp(real, graph_path(graph, i)) != 0)
            graph_add_edge(graph, i, graph_add_target(graph, real, strlen(real)), EDGE_ALIAS);
    }
    tw_buffer_finish(&spelled);
}

static bool has_argument_with(const struct tw_exec_tree *tree, uint32_t node, const char *text)
{
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, node)->argv);

    for (uint32_t i = 1; i < args.count; i++) {
        if (strstr(tw_exec_tree_text(tree, args.items[i]), text))
            return true;
    }
    return false;
}

/* The sandbox lets a $(shell) write in a TMPDIR of its own, and what it read may have changed. */
static bool may_differ(const struct builds *builds, uint32_t call, const struct tw_access *access)
{
    const struct tw_accesses *accesses = &builds->files->accesses;
    const struct tw_file *file = &accesses->files.items[access->file];
    const char *path = tw_exec_tree_text(builds->steps->tree, access->path);

    if (access->op == TW_ACCESS_MISSING)
        file = &accesses->files.items[tw_accesses_find(accesses, builds->steps->tree, path)];
    if (!file->version || file->is_special || (file->is_folder && !file->is_gone) ||
        tw_accesses_kind(accesses, file - accesses->files.items) >= TW_FILE_STATE)
        return false;
    if (tw_place_of(&builds->files->places, path) == TW_PLACE_TEMP && file->is_gone)
        return access->is_loaded || has_argument_with(builds->steps->tree, call, "/tmp");
    return access->op == TW_ACCESS_WRITE || access->version != file->version || file->is_gone;
}

static enum reading judge_shell_calls(const struct builds *builds, const struct build *build,
                                      bool ran)
{
    const struct tw_steps *steps = builds->steps;
    enum reading reading = READING_SAME;

    /* Those of a second expansion are run as recipes are, which is not at all. */
    ran &= !build_text_mentions(&build->text, ".SECONDEXPANSION", strlen(".SECONDEXPANSION"));
    for (uint32_t call = tw_exec_tree_node(steps->tree, build->node)->first_child; call;
         call = tw_exec_tree_node(steps->tree, call)->next_sibling) {
        if (!builds->jobs[call].is_shell_call)
            continue;
        if (!ran)
            return READING_PARTIAL;
        for (uint32_t at = steps->nodes[call].first_access; at; at = steps->next_access[at]) {
            if (may_differ(builds, call, &builds->files->accesses.list.items[at]))
                reading = READING_CONFINED;
        }
    }
    return reading;
}

/* A recipe says `$(MAKE) -j1` for a makefile that is known to need it. */
static bool is_kept_serial(const struct tw_exec_tree *tree, uint32_t node)
{
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, node)->argv);
    uint32_t parent = tw_exec_tree_node(tree, node)->parent;

    if (tw_tool_is(tw_exec_tree_text(tree, tw_exec_tree_node(tree, parent)->program),
                   TW_TOOL_SHELL))
        parent = tw_exec_tree_node(tree, parent)->parent;
    for (uint32_t i = 1; i < args.count; i++) {
        if (tw_word_is(tw_exec_tree_text(tree, args.items[i]), "-j1"))
            return tw_tool_is(tw_exec_tree_text(tree, tw_exec_tree_node(tree, parent)->program),
                              TW_TOOL_MAKE);
    }
    return false;
}

static void load(struct builds *builds, struct build *build)
{
    const struct tw_exec_tree *tree = builds->steps->tree;
    struct question question = {
        tree, tw_exec_tree_node(tree, build->node), &build->text, &build->graph,
        .is_live = tw_host_query(builds->files->report.host, TW_QUERY_HAS_COMMAND) > 0};

    read_build_files(builds, build);

    int error = ask_for_graph(&question);
    build->problem = question.problem;
    if ((build->is_known = error == 0)) {
        build->graph.is_serial |= is_kept_serial(tree, build->node);
        read_build_files(builds, build);
        follow_links(builds, &build->graph);
        jobs_find(builds, build);
    }
    if (build->is_known && build->reading == READING_SAME)
        build->reading = question.lacks_input ? READING_PARTIAL
                                              : judge_shell_calls(builds, build, question.may_fork);
    builds->failed |= error == -ENOMEM || build->graph.failed || build->text.failed;
}

struct build *builds_ask(struct builds *builds, uint32_t node)
{
    const struct tw_exec_tree *tree = builds->steps->tree;
    const char *program = tw_exec_tree_text(tree, tw_exec_tree_node(tree, node)->program);
    struct build *build = tw_idmap_get_ptr(&builds->by_node, node);

    if (build || !builds->steps->nodes[node].is_scheduler ||
        !tw_tool_is(program, TW_TOOL_GNU_MAKE | TW_TOOL_NINJA))
        return build;
    if (!(build = calloc(1, sizeof(*build))) ||
        tw_idmap_put_ptr(&builds->by_node, node, build) < 0) {
        builds->failed = true;
        free(build);
        return NULL;
    }
    build->node = node;
    build->is_ninja = tw_tool_is(program, TW_TOOL_NINJA);
    load(builds, build);
    return build;
}

struct build *builds_get(struct builds *builds, uint32_t node)
{
    struct build *build = builds_ask(builds, node);

    return build && build->is_known && !builds->failed ? build : NULL;
}
