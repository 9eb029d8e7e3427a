#include "rebuild/walk.h"

#include <tracewire/sdk/exec/tools.h>

/*
 * The exec of another step that removed the old file; 0 if none did. A recipe often removes its own
 * target first, so other commands of the same build count only `as_last_resort`.
 */
static uint32_t find_remover(const struct walk *walk, const struct link *link, bool as_last_resort)
{
    uint32_t remover = walk->accesses->list.items[tw_idmap_get(&walk->removals, link->file)].node;
    uint32_t step = walk->steps.nodes[remover].step;
    uint32_t tool = tw_exec_tree_node(walk->tree, link->step)->parent;

    if (step == link->step)
        return 0;
    if (!tw_tool_is(walk_program(walk, tool), TW_TOOL_BUILD))
        return remover;
    return step != tool && (as_last_resort || tw_exec_tree_node(walk->tree, step)->parent != tool)
               ? remover
               : 0;
}

static void explain_link(struct walk *walk, struct rebuild *rebuild, struct link *link)
{
    int64_t old_ns = walk_file(walk, link->file)->mtime_ns;
    uint32_t tool = tw_exec_tree_node(walk->tree, link->step)->parent;

    if (old_ns <= TW_MTIME_UNKNOWN) {
        link->reason = old_ns == TW_MTIME_ABSENT ? REASON_ABSENT : REASON_UNKNOWN;
        return;
    }
    if ((link->remover = find_remover(walk, link, false))) {
        link->reason = REASON_REMOVED;
        return;
    }
    walk->newer = 0;
    link->reason = REASON_NO_INPUT;
    if (!explain_by_rule(walk, link)) {
        explain_by_watches(walk, link);
        explain_by_reads(walk, link);
        rebuild->without_rules += tw_tool_is(walk_program(walk, tool), TW_TOOL_RULES);
    }
    if (walk->newer > 0) {
        link->reason = REASON_NEWER;
        link->input = walk->first_newer;
        link->about = 0;
        link->is_probable = false;
    } else if (link->reason == REASON_NO_INPUT &&
               (link->remover = find_remover(walk, link, true))) {
        link->reason = REASON_REMOVED;
        link->build_file = 0;
    }
}

static void explain_output(struct walk *walk, struct rebuild *rebuild, uint32_t file)
{
    struct link root = {
        .path = walk_file(walk, file)->path, .file = file, .step = walk_find_maker(walk, file)};

    if (tw_idmap_get(&walk->listed, root.path))
        return;
    walk->failed |=
        tw_idmap_put(&walk->listed, root.path, 1) < 0 || TW_ARRAY_ADD(&walk->pending, root) < 0;
    while (walk->pending.count > 0 && !walk->failed) {
        struct link link = walk->pending.items[--walk->pending.count];

        if (link.step)
            explain_link(walk, rebuild, &link);
        link.step = walk->steps.nodes[link.step].title;
        walk->failed |= TW_ARRAY_ADD(&rebuild->links, link) < 0 ||
                        tw_idmap_put(&rebuild->by_path, link.path, rebuild->links.count) < 0;
    }
}

static void find_removals(struct walk *walk)
{
    for (uint32_t i = walk->accesses->list.count; i-- > 1;) {
        const struct tw_access *access = &walk->accesses->list.items[i];

        if (access->op == TW_ACCESS_REMOVE && !access->version)
            walk->failed |= tw_idmap_put(&walk->removals, access->file, i) < 0;
    }
}

void rebuild_finish(struct rebuild *rebuild)
{
    TW_ARRAY_FINISH(&rebuild->links);
    tw_idmap_finish(&rebuild->by_path);
}

int rebuild_explain(struct rebuild *rebuild, struct tw_file_report *files, const uint32_t *outputs,
                    uint32_t count)
{
    struct walk walk = {files, &files->report.tree, &files->accesses, .failed = false};

    walk.visited = calloc(walk.tree->nodes.count, sizeof(uint32_t));
    walk.failed = !walk.visited || tw_steps_init(&walk.steps, walk.tree, walk.accesses) < 0 ||
                  builds_init(&walk.builds, files, &walk.steps) < 0;
    find_removals(&walk);
    for (uint32_t i = 0; !walk.failed && i < count; i++)
        explain_output(&walk, rebuild, outputs[i]);
    walk.failed |= walk.builds.failed;
    builds_finish(&walk.builds);
    tw_steps_finish(&walk.steps);
    free(walk.visited);
    TW_ARRAY_FINISH(&walk.makers);
    TW_ARRAY_FINISH(&walk.pending);
    tw_idmap_finish(&walk.listed);
    tw_idmap_finish(&walk.removals);
    tw_idmap_finish(&walk.looked_at);
    tw_idmap_finish(&walk.next_outputs);
    tw_idmap_finish(&walk.commands);
    tw_idmap_finish(&walk.scripts);
    return walk.failed ? -ENOMEM : 0;
}
