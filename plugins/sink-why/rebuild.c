#include "rebuild.h"
#include "answers/build/steps.h"

#include <tracewire/sdk/base/words.h>

struct walk {
    const struct tw_file_report *files;
    const struct tw_accesses *accesses;
    struct tw_steps steps;
    uint32_t *visited;             /* by step: the output for which it was last looked at */
    bool *is_listed;               /* by file */
    TW_ARRAY(uint32_t) makers;     /* the steps that had a part in one output */
    TW_ARRAY(struct link) pending; /* the next is last */
};

static uint32_t step_of(const struct walk *walk, uint32_t version)
{
    return walk->steps.nodes[tw_accesses_writer(walk->accesses, version)->node].step;
}

static const char *path_of(const struct walk *walk, uint32_t file)
{
    return tw_exec_tree_text(walk->steps.tree, walk->accesses->files.items[file].path);
}

static int add_maker(struct walk *walk, uint32_t output, uint32_t step)
{
    if (!step || walk->visited[step] == output)
        return 0;
    walk->visited[step] = output;
    return TW_ARRAY_ADD(&walk->makers, step);
}

/*
 * Lists the newer inputs of a step as pending, and counts them in `newer`. A temporary file stands
 * for the inputs of the step that made it.
 */
static int add_inputs(struct walk *walk, const struct link *output, uint32_t step, bool of_system,
                      uint32_t *newer)
{
    int64_t old_ns = walk->accesses->files.items[output->file].mtime_ns;

    for (uint32_t at = walk->steps.nodes[step].first_access; at; at = walk->steps.next_access[at]) {
        const struct tw_access *access = &walk->accesses->list.items[at];
        const struct tw_file *file = &walk->accesses->files.items[access->file];
        struct link link = {.mtime_ns = access->mtime_ns,
                            .file = access->file,
                            .feeds = output->file,
                            .depth = output->depth + 1};

        if (!tw_access_consumes(access) || access->is_via_link || file->is_special ||
            file->is_folder)
            continue;
        if (file->is_gone && access->version) {
            if (add_maker(walk, output->file, step_of(walk, access->version)) < 0)
                return -ENOMEM;
            continue;
        }
        if (access->mtime_ns <= old_ns || access->file == output->file ||
            (file->version && step_of(walk, file->version) == step))
            continue;

        enum tw_place place = tw_place_of(&walk->files->places, path_of(walk, access->file));
        if (place == TW_PLACE_KERNEL || (place == TW_PLACE_SYSTEM && !file->version) != of_system)
            continue;
        ++*newer;
        link.step = access->version ? step_of(walk, access->version) : 0;
        if (!walk->is_listed[link.file] && TW_ARRAY_ADD(&walk->pending, link) < 0)
            return -ENOMEM;
        walk->is_listed[link.file] = true;
    }
    return 0;
}

/* A makefile is a common prerequisite, though no recipe reads it. */
static uint32_t find_newer_build_file(const struct walk *walk, const struct link *link)
{
    uint32_t tool = walk->steps.nodes[tw_exec_tree_node(walk->steps.tree, link->step)->parent].step;

    for (uint32_t at = walk->steps.nodes[tool].first_access; tool && at;
         at = walk->steps.next_access[at]) {
        const struct tw_access *access = &walk->accesses->list.items[at];
        const char *path = path_of(walk, access->file);

        if (access->op == TW_ACCESS_READ &&
            access->mtime_ns > walk->accesses->files.items[link->file].mtime_ns &&
            (tw_word_is_in(tw_word_basename(path), "Makefile makefile GNUmakefile") ||
             tw_word_is_in(tw_word_extension(path), "mk make ninja")))
            return access->file;
    }
    return 0;
}

static int explain_link(struct walk *walk, struct link *link)
{
    const struct tw_file *file = &walk->accesses->files.items[link->file];
    const struct tw_access *first = &walk->accesses->list.items[file->first_access];
    uint32_t newer = 0;

    if (!link->step)
        return 0;
    if (file->mtime_ns <= TW_MTIME_UNKNOWN) {
        link->reason = file->mtime_ns == TW_MTIME_ABSENT ? REASON_ABSENT : REASON_UNKNOWN;
        return 0;
    }
    walk->makers.count = 0;
    if (add_maker(walk, link->file, link->step) < 0)
        return -ENOMEM;
    /* Few build files name the system's files, so those count only if nothing else does. */
    for (int of_system = 0; of_system < 2 && newer == 0; of_system++) {
        for (uint32_t i = 0; i < walk->makers.count; i++) {
            if (add_inputs(walk, link, walk->makers.items[i], of_system, &newer) < 0)
                return -ENOMEM;
        }
    }
    link->reason = newer ? REASON_NEWER : REASON_NO_INPUT;
    if (newer == 0 && first->op == TW_ACCESS_REMOVE && first->node &&
        walk->visited[walk->steps.nodes[first->node].step] != link->file) {
        link->reason = REASON_REMOVED;
        link->remover = first->node;
    } else if (newer == 0) {
        link->build_file = find_newer_build_file(walk, link);
    }
    return 0;
}

/* A build tool that only renames or links a file into place did not make it. */
static uint32_t find_maker(const struct walk *walk, uint32_t version)
{
    uint32_t step = step_of(walk, version);

    return walk->steps.nodes[step].is_scheduler
               ? step_of(walk, tw_accesses_origin(walk->accesses, version))
               : step;
}

static int explain_output(struct walk *walk, struct rebuild *rebuild, uint32_t file)
{
    struct link root = {.file = file};

    root.step = find_maker(walk, walk->accesses->files.items[file].version);
    walk->is_listed[file] = true;
    if (TW_ARRAY_ADD(&walk->pending, root) < 0)
        return -ENOMEM;
    while (walk->pending.count > 0) {
        struct link link = walk->pending.items[--walk->pending.count];

        if (link.step)
            link.step = find_maker(walk, walk->accesses->files.items[link.file].version);
        if (explain_link(walk, &link) < 0)
            return -ENOMEM;
        link.step = walk->steps.nodes[link.step].title;
        if (TW_ARRAY_ADD(&rebuild->links, link) < 0)
            return -ENOMEM;
    }
    return 0;
}

int rebuild_explain(struct rebuild *rebuild, const struct tw_file_report *files,
                    const uint32_t *outputs, uint32_t count)
{
    const struct tw_exec_tree *tree = &files->report.tree;
    struct walk walk = {
        .files = files,
        .accesses = &files->accesses,
        .visited = calloc(tree->nodes.count, sizeof(uint32_t)),
        .is_listed = calloc(files->accesses.files.count, sizeof(bool)),
    };
    int error = tw_steps_init(&walk.steps, tree, walk.accesses);

    if (!walk.visited || !walk.is_listed)
        error = -ENOMEM;
    for (uint32_t i = 0; error == 0 && i < count; i++) {
        if (!walk.is_listed[outputs[i]])
            error = explain_output(&walk, rebuild, outputs[i]);
    }
    tw_steps_finish(&walk.steps);
    free(walk.visited);
    free(walk.is_listed);
    TW_ARRAY_FINISH(&walk.makers);
    TW_ARRAY_FINISH(&walk.pending);
    return error;
}
