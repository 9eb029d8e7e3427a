/* cargo runs a build script again, and then compiles its package, when what it watches changes. */
#include "rebuild/walk.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>

#include <limits.h>
#include <stdio.h>

struct watches {
    struct walk *walk;
    struct link *link;
    const char *package;
    int64_t old_ns;
    uint32_t count;
    char variable[128]; /* the first that is watched */
};

static uint32_t variable_of(const struct walk *walk, uint32_t node, const char *name)
{
    return tw_exec_store_getenv(&walk->tree->store, tw_exec_tree_node(walk->tree, node)->env, name);
}

/* The script and the compiler have the same OUT_DIR. */
static uint32_t find_script(struct walk *walk, uint32_t step)
{
    uint32_t folder = variable_of(walk, step, "OUT_DIR");

    for (uint32_t i = 1, count = walk->scripts.count ? 0 : walk->tree->nodes.count;
         folder && i < count; i++) {
        bool is_script = tw_word_starts_with(walk_program(walk, i), "build-script-");

        walk->failed |=
            tw_idmap_put(&walk->scripts, is_script ? variable_of(walk, i, "OUT_DIR") : 0, i) < 0;
    }
    return folder ? tw_idmap_get(&walk->scripts, folder) : 0;
}

/* Of a folder, cargo takes the newest file. */
static void watch_folder(struct watches *watches, uint32_t top)
{
    struct walk *walk = watches->walk;

    for (uint32_t at = walk_file(walk, top)->first_child; at;) {
        const struct tw_file *file = walk_file(walk, at);
        bool is_ordinary = !tw_file_kind_is_private(tw_accesses_kind(walk->accesses, at));

        if (is_ordinary && !file->is_folder && !file->version)
            walk_try_input(walk, watches->link, watches->old_ns, walk_path(walk, at));
        if (is_ordinary && file->first_child) {
            at = file->first_child;
            continue;
        }
        while (at != top && !walk_file(walk, at)->next_sibling)
            at = walk_file(walk, at)->folder;
        at = at == top ? 0 : walk_file(walk, at)->next_sibling;
    }
}

static void watch(struct watches *watches, const char *name)
{
    struct walk *walk = watches->walk;
    struct tw_buffer buffer = {0};
    uint32_t newer = walk->newer;

    tw_place_add_absolute(&buffer, watches->package, name);

    const char *path = tw_buffer_string(&buffer);
    watch_folder(watches, tw_accesses_find(walk->accesses, walk->tree, path));
    if (walk->newer == newer &&
        walk_try_input(walk, watches->link, watches->old_ns, path) == TW_MTIME_ABSENT)
        walk_offer(walk, watches->link, REASON_ABSENT_WATCH, path);
    watches->count++;
    walk->failed |= buffer.failed;
    tw_buffer_finish(&buffer);
}

static void take_line(void *context, const char *line)
{
    struct watches *watches = context;
    const char *order = tw_word_starts_with(line, "cargo:") ? line + strlen("cargo:") : "";
    const char *value = tw_exec_env_value(order);

    order += *order == ':';
    if (tw_word_starts_with(order, "rerun-if-changed="))
        watch(watches, value);
    else if (tw_word_starts_with(order, "rerun-if-env-changed=") && !*watches->variable)
        snprintf(watches->variable, sizeof(watches->variable), "%s", value);
}

void explain_by_watches(struct walk *walk, struct link *link)
{
    uint32_t script = find_script(walk, link->step);
    struct watches watches = {
        walk, link, tw_exec_tree_text(walk->tree, tw_exec_tree_node(walk->tree, script)->cwd),
        .count = 0};
    const char *folder =
        tw_exec_env_value(tw_exec_tree_text(walk->tree, variable_of(walk, script, "OUT_DIR")));
    char path[PATH_MAX];
    bool is_folder;

    if (!script || !strrchr(folder, '/'))
        return;
    /* cargo keeps what the script printed beside that folder. */
    snprintf(path, sizeof(path), "%.*s/output", (int)(strrchr(folder, '/') - folder), folder);
    watches.old_ns = walk_old_time(walk, path, &is_folder);
    if (watches.old_ns <= TW_MTIME_UNKNOWN)
        return;
    walk_try_input(walk, link, watches.old_ns,
                   tw_exec_tree_text(walk->tree, tw_exec_tree_node(walk->tree, script)->filename));
    if (!walk_read_lines(path, take_line, &watches))
        return;
    if (watches.count == 0 && !*watches.variable)
        watch_folder(&watches, tw_accesses_find(walk->accesses, walk->tree, watches.package));
    if (*watches.variable && link->reason == REASON_NO_INPUT) {
        walk_offer(walk, link, REASON_WATCHED_VARIABLE, watches.variable);
        link->is_probable = true;
    }
}
