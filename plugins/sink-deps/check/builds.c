#include "check/builds.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/text.h>

/* So many tools that gave no graph get a caveat of their own. */
#define MAX_CAVEATS 3

int builds_init(struct builds *builds, struct tw_file_report *files, const struct tw_steps *steps)
{
    *builds = (struct builds){.files = files, .steps = steps};
    builds->targets = calloc(steps->tree->nodes.count, sizeof(*builds->targets));
    return builds->targets ? 0 : -ENOMEM;
}

void builds_finish(struct builds *builds)
{
    struct build *build;

    for (size_t cursor = 0; (build = tw_idmap_next_ptr(&builds->by_node, &cursor, NULL));) {
        graph_finish(&build->graph);
        tw_intern_finish(&build->folders);
        free(build);
    }
    tw_idmap_finish(&builds->by_node);
    free(builds->targets);
}

static const char *path_of(const struct builds *builds, const struct tw_access *access)
{
    return tw_exec_tree_text(builds->steps->tree,
                             builds->files->accesses.files.items[access->file].path);
}

/* make runs a line of a recipe either as words or through a shell. */
static uint32_t find_by_command(const struct builds *builds, const struct build *build,
                                uint32_t job)
{
    const struct tw_exec_tree *tree = builds->steps->tree;
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, job)->argv);
    uint64_t key = 0;

    for (uint32_t i = 0; i < args.count; i++)
        key = graph_command_key(key, tw_exec_tree_text(tree, args.items[i]));

    uint32_t target = graph_find_command(&build->graph, key);
    if (target || args.count < 3)
        return target;
    return graph_find_command(
        &build->graph, graph_command_key(0, tw_exec_tree_text(tree, args.items[args.count - 1])));
}

/* A job is for the first target that it wrote, and any other that it wrote stands for that one. */
static void find_by_outputs(struct builds *builds, struct build *build, uint32_t job)
{
    const struct tw_steps *steps = builds->steps;

    for (uint32_t at = steps->nodes[job].first_access; at; at = steps->next_access[at]) {
        const struct tw_access *access = &builds->files->accesses.list.items[at];
        uint32_t target =
            tw_access_produces(access) ? graph_find(&build->graph, path_of(builds, access)) : 0;

        if (!target || !build->graph.targets.items[target].has_recipe ||
            build->graph.targets.items[target].is_makefile)
            continue;
        if (!builds->targets[job])
            builds->targets[job] = target;
        else if (target != builds->targets[job])
            graph_add_edge(&build->graph, target, builds->targets[job], EDGE_NORMAL);
    }
}

/* In `gen > tmp` and then `mv tmp $@`, the first line is for the second's target. */
static void adopt_earlier_lines(struct builds *builds, uint32_t job)
{
    const struct tw_accesses *accesses = &builds->files->accesses;
    const struct tw_steps *steps = builds->steps;

    for (uint32_t at = steps->nodes[job].first_access; at; at = steps->next_access[at]) {
        const struct tw_access *access = &accesses->list.items[at];
        uint32_t line = steps->nodes[tw_accesses_writer(accesses, access->version)->node].step;

        if (line && tw_access_consumes(access) && accesses->files.items[access->file].is_gone &&
            !builds->targets[line] &&
            tw_exec_tree_node(steps->tree, line)->parent ==
                tw_exec_tree_node(steps->tree, job)->parent)
            builds->targets[line] = builds->targets[job];
    }
}

/*
 * A depfile that a job wrote on the side says what to rebuild, but orders nothing in a clean build.
 * The makefiles of CMake take theirs in only at the start of the next build.
 */
static void read_depfiles(struct builds *builds, struct build *build, uint32_t job)
{
    const struct tw_accesses *accesses = &builds->files->accesses;

    for (uint32_t at = builds->steps->nodes[job].first_access; at;
         at = builds->steps->next_access[at]) {
        const struct tw_access *access = &accesses->list.items[at];
        const struct tw_file *file = &accesses->files.items[access->file];

        if (access->op != TW_ACCESS_WRITE || access->version != file->version || file->is_gone)
            continue;

        const char *path = path_of(builds, access);
        uint32_t target = graph_find(&build->graph, path);
        if (target && build->graph.targets.items[target].is_makefile) {
            if (builds->targets[job] &&
                !build->graph.targets.items[builds->targets[job]].is_makefile)
                ask_depfile(&build->graph, path, true);
        } else if (strstr(path, "/CMakeFiles/") && strcmp(tw_word_extension(path), "d") == 0) {
            ask_depfile(&build->graph, path, false);
        }
    }
}

static void find_targets(struct builds *builds, struct build *build, uint32_t tool)
{
    const struct tw_exec_tree *tree = builds->steps->tree;
    uint32_t first = tw_exec_tree_node(tree, tool)->first_child;

    for (uint32_t job = first; job; job = tw_exec_tree_node(tree, job)->next_sibling) {
        if (build->tool == TOOL_MAKE && tw_exec_tree_node(tree, job)->link == TW_LINK_SPAWN)
            builds->targets[job] = find_by_command(builds, build, job);
        if (!builds->steps->nodes[job].is_scheduler)
            find_by_outputs(builds, build, job);
    }
    for (uint32_t job = first; job; job = tw_exec_tree_node(tree, job)->next_sibling) {
        if (build->tool != TOOL_MAKE)
            continue;
        adopt_earlier_lines(builds, job);
        read_depfiles(builds, build, job);
    }
}

/* A folder that many things share, such as /tmp or the home folder, is no project's. */
static void add_folder(struct builds *builds, struct build *build, const char *path, size_t length)
{
    const struct tw_places *places = &builds->files->places;
    struct tw_buffer *folder = &build->graph.path;

    tw_buffer_clear(folder);
    tw_buffer_add(folder, path, length);
    if (length < 2 || !memchr(path + 1, '/', length - 1) ||
        tw_place_below(tw_buffer_string(folder), places->home) ||
        tw_place_below(folder->data, places->temp) || strcmp(folder->data, "/var/tmp") == 0 ||
        tw_place_of(places, folder->data) >= TW_PLACE_SYSTEM)
        return;
    builds->failed |= !tw_intern_add(&build->folders, path, length);
}

/* A build in a folder of its own declares sources elsewhere. The tree that has them counts too. */
static void add_source_folder(struct builds *builds, struct build *build, const char *path)
{
    const char *directory = build->graph.directory;
    size_t shared = 0;

    for (size_t i = 0; path[i] && (path[i] == directory[i] || !directory[i]); i++) {
        shared = path[i] == '/' ? i : shared;
        if (!directory[i])
            break;
    }
    if (shared == (size_t)(strrchr(directory, '/') - directory))
        add_folder(builds, build, path, shared);
    for (const char *end = strchr(path + shared + 1, '/'); end && !build_owns(build, path);
         end = strchr(end + 1, '/'))
        add_folder(builds, build, path, end - path);
}

static void find_folders(struct builds *builds, struct build *build)
{
    const struct graph *graph = &build->graph;
    const char *start = builds->files->places.project;

    builds->failed |= !tw_intern_add(&build->folders, graph->directory, strlen(graph->directory));
    if (*start)
        builds->failed |= !tw_intern_add(&build->folders, start, strlen(start));
    for (uint32_t i = 1; i < graph->targets.count && *graph->directory == '/'; i++) {
        const struct target *target = &graph->targets.items[i];

        /* The build file itself depends on the files of whatever generated it. */
        if (!target->has_recipe || target->is_makefile ||
            strcmp(tw_word_extension(graph_path(graph, i)), "ninja") == 0)
            continue;
        for (uint32_t at = target->first_edge; at; at = graph->edges.items[at].next) {
            const char *path = graph_path(graph, graph->edges.items[at].input);

            if (graph->edges.items[at].normal > 0 && !strstr(path, "/bin/") &&
                !build_owns(build, path))
                add_source_folder(builds, build, path);
        }
    }
}

bool build_owns(const struct build *build, const char *path)
{
    for (const char *end = path + strlen(path); (end = memrchr(path, '/', end - path));) {
        if (tw_intern_find(&build->folders, path, end - path))
            return true;
    }
    return false;
}

static void load(struct builds *builds, struct build *build, uint32_t node)
{
    struct tw_report *report = &builds->files->report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);
    struct tw_buffer problem = {0};
    int error = ask_for_graph(&build->graph, &report->tree, node,
                              tw_host_query(report->host, TW_QUERY_HAS_COMMAND) > 0, &problem);

    if (error == 0) {
        graph_follow_links(&build->graph);
        find_targets(builds, build, node);
        find_folders(builds, build);
        build->is_known = true;
        builds->known++;
    } else if (builds->unknown++ < MAX_CAVEATS) {
        const char *program = tw_exec_tree_text(&report->tree, exec->program);
        const char *cwd = tw_exec_tree_text(&report->tree, exec->cwd);

        tw_buffer_printf(&report->caveats, "%s in ", program);
        tw_text_quote(&report->caveats, cwd, strlen(cwd));
        tw_buffer_add_string(&report->caveats, " gave no graph, so only overlaps were checked: ");
        tw_text_escape(&report->caveats, problem.data, problem.length);
        tw_buffer_add_char(&report->caveats, '\0');
    }
    builds->failed |= error == -ENOMEM || build->graph.failed;
    tw_buffer_finish(&problem);
}

struct build *builds_get(struct builds *builds, uint32_t node)
{
    struct build *build = tw_idmap_get_ptr(&builds->by_node, node);

    if (build)
        return build->is_known ? build : NULL;

    enum tool tool = node ? ask_identify(builds->steps->tree, node) : TOOL_OTHER;
    if (tool == TOOL_OTHER)
        return NULL;
    if (!(build = calloc(1, sizeof(*build))) ||
        tw_idmap_put_ptr(&builds->by_node, node, build) < 0) {
        builds->failed = true;
        free(build);
        return NULL;
    }
    build->tool = tool;
    load(builds, build, node);
    return build->is_known ? build : NULL;
}
