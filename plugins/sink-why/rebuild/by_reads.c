/* Without the build tool's rule, the inputs of a file are what its step read. */
#include "rebuild/walk.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

static uint32_t tool_of(const struct walk *walk, uint32_t step)
{
    return walk->steps.nodes[tw_exec_tree_node(walk->tree, step)->parent].step;
}

static void add_maker(struct walk *walk, uint32_t output, uint32_t step)
{
    if (!step || walk->visited[step] == output)
        return;
    walk->visited[step] = output;
    walk->failed |= TW_ARRAY_ADD(&walk->makers, step) < 0;
}

/* make and ninja look up the time of every prerequisite, which shows in a trace with --probes. */
static bool may_be_prerequisite(struct walk *walk, uint32_t step, uint32_t file)
{
    uint32_t tool = tool_of(walk, step);

    if (!tw_tool_is(walk_program(walk, tool), TW_TOOL_RULES) ||
        !(tw_exec_tree_source(walk->tree, step)->collected & TW_COLLECTED_PROBE) ||
        walk_file(walk, file)->version)
        return true;
    if (!tw_idmap_get(&walk->looked_at, tw_idmap_key(tool, 0))) {
        walk->failed |= tw_idmap_put(&walk->looked_at, tw_idmap_key(tool, 0), 1) < 0;
        for (uint32_t at = walk->steps.nodes[tool].first_access; at;
             at = walk->steps.next_access[at])
            walk->failed |=
                tw_idmap_put(&walk->looked_at,
                             tw_idmap_key(tool, walk->accesses->list.items[at].file), 1) < 0;
    }
    return tw_idmap_get(&walk->looked_at, tw_idmap_key(tool, file));
}

static bool is_input(const struct walk *walk, const struct tw_access *access)
{
    const struct tw_file *file = walk_file(walk, access->file);
    enum tw_file_kind kind = tw_accesses_kind(walk->accesses, access->file);

    return tw_access_consumes(access) && !access->is_via_link && !file->is_special &&
           !file->is_folder && kind != TW_FILE_NOTE && !tw_file_kind_is_private(kind);
}

/* A temporary file stands for the inputs of the step that made it. */
static void add_inputs(struct walk *walk, const struct link *output, uint32_t step, bool of_system)
{
    int64_t old_ns = walk_file(walk, output->file)->mtime_ns;

    for (uint32_t at = walk->steps.nodes[step].first_access; at; at = walk->steps.next_access[at]) {
        const struct tw_access *access = &walk->accesses->list.items[at];
        const struct tw_file *file = walk_file(walk, access->file);
        struct link input = {access->mtime_ns, .path = file->path, .file = access->file};

        if (!is_input(walk, access))
            continue;
        if (file->is_gone && access->version) {
            add_maker(
                walk, output->file,
                walk->steps.nodes[tw_accesses_writer(walk->accesses, access->version)->node].step);
            continue;
        }
        if (access->mtime_ns <= old_ns || access->file == output->file ||
            walk_find_maker(walk, access->file) == step)
            continue;

        enum tw_place place = tw_place_of(&walk->files->places, walk_path(walk, access->file));
        if (place == TW_PLACE_KERNEL || (place == TW_PLACE_SYSTEM && !file->version) != of_system ||
            !may_be_prerequisite(walk, step, access->file))
            continue;
        if (access->version || (file->last_touch && file->last_touch < at))
            input.step = walk_find_maker(walk, access->file);
        walk_add_input(walk, output, old_ns, input);
    }
}

/* A makefile is a common prerequisite, though no recipe reads it. */
static uint32_t find_newer_build_file(const struct walk *walk, const struct link *link)
{
    uint32_t tool = tool_of(walk, link->step);

    for (uint32_t at = walk->steps.nodes[tool].first_access; tool && at;
         at = walk->steps.next_access[at]) {
        const struct tw_access *access = &walk->accesses->list.items[at];
        const char *path = walk_path(walk, access->file);

        if (access->op == TW_ACCESS_READ &&
            access->mtime_ns > walk_file(walk, link->file)->mtime_ns &&
            (tw_word_is_in(tw_word_basename(path), "Makefile makefile GNUmakefile") ||
             tw_word_is_in(tw_word_extension(path), "mk make ninja")))
            return walk_file(walk, access->file)->path;
    }
    return 0;
}

void explain_by_reads(struct walk *walk, struct link *link)
{
    walk->makers.count = 0;
    add_maker(walk, link->file, link->step);
    /* Few build files name the system's files, so those count only if nothing else does. */
    for (int of_system = 0;
         of_system < 2 && (!of_system || (walk->newer == 0 && link->reason == REASON_NO_INPUT));
         of_system++) {
        for (uint32_t i = 0; i < walk->makers.count; i++)
            add_inputs(walk, link, walk->makers.items[i], of_system);
    }
    if (walk->newer == 0 && link->reason == REASON_NO_INPUT)
        link->build_file = find_newer_build_file(walk, link);
}
