/*
 * Each file is entered under its new name at once, until that has cost far more than the events
 * themselves. From then on a folder's files travel as one load, which each rename only hands on,
 * and a file is entered when it is next used. So the names in between are not known.
 */
#include "folder_moves.h"

#include <tracewire/sdk/base/words.h>

#define ALWAYS_ENTERED 100000

struct load {
    struct tw_intern names;      /* from the folder on, each with its slash */
    TW_ARRAY(uint32_t) versions; /* by name, from 0 for the first; 0 once it is entered */
    struct tw_access rename;     /* the latest */
};

static const char *path_of(const struct arrival *arrival, uint32_t file)
{
    return tw_exec_tree_text(arrival->tree, arrival->accesses->files.items[file].path);
}

static void load_destroy(struct load *load)
{
    if (!load)
        return;
    tw_intern_finish(&load->names);
    TW_ARRAY_FINISH(&load->versions);
    free(load);
}

void tw_folder_moves_finish(struct tw_accesses *accesses)
{
    struct load *load;

    for (size_t cursor = 0; (load = tw_idmap_next_ptr(&accesses->moving, &cursor, NULL));)
        load_destroy(load);
    tw_idmap_finish(&accesses->moving);
}

/* `to` says who renamed the folder, and when. */
static int enter(struct arrival *arrival, uint32_t folder, const char *name, struct tw_access to,
                 uint32_t origin)
{
    struct tw_accesses *accesses = arrival->accesses;
    struct tw_buffer *path = &accesses->path;

    tw_buffer_clear(path);
    tw_buffer_printf(path, "%s%s", path_of(arrival, folder), name);
    to.path = tw_exec_store_add_text(&arrival->tree->store, path->data, path->length);
    to.mtime_ns = TW_MTIME_ABSENT;
    if (path->failed || !(to.file = tw_ledger_need_file(arrival, to.path)))
        return -ENOMEM;
    accesses->files.items[to.file].is_folder =
        accesses->files.items[tw_accesses_writer(accesses, origin)->file].is_folder;
    return tw_ledger_add_write(accesses, to,
                               (struct tw_version){.origin = origin, .is_moved = true});
}

static int unload_one(struct arrival *arrival, uint32_t folder, struct load *load, uint32_t name)
{
    uint32_t version = name ? load->versions.items[name - 1] : 0;

    if (!version)
        return 0;
    load->versions.items[name - 1] = 0;
    return enter(arrival, folder, tw_intern_get(&load->names, name, NULL), load->rename, version);
}

static int unload(struct arrival *arrival, uint32_t folder, struct load *load)
{
    int error = 0;

    for (uint32_t name = 1; load && error == 0 && name <= load->versions.count; name++)
        error = unload_one(arrival, folder, load, name);
    return error;
}

static int settle_folder(struct arrival *arrival, uint32_t folder)
{
    struct load *load = tw_idmap_remove_ptr(&arrival->accesses->moving, folder);
    int error = unload(arrival, folder, load);

    load_destroy(load);
    return error;
}

int tw_folder_settle(struct arrival *arrival, uint32_t file, bool wholly)
{
    int error = 0;

    for (uint32_t at = file; error == 0 && (at = arrival->accesses->files.items[at].folder);) {
        struct load *load = tw_idmap_get_ptr(&arrival->accesses->moving, at);
        const char *name = load ? path_of(arrival, file) + strlen(path_of(arrival, at)) : NULL;

        if (load)
            error = wholly ? settle_folder(arrival, at)
                           : unload_one(arrival, at, load,
                                        tw_intern_find(&load->names, name, strlen(name)));
    }
    return error;
}

int tw_folder_settle_all(struct arrival *arrival)
{
    int error = 0;

    for (uint32_t i = 1; error == 0 && arrival->accesses->moving.count > 0; i++)
        error = settle_folder(arrival, i);
    return error;
}

/* The next file below `top`, in an order that has each folder before what is in it. */
static uint32_t next_below(const struct tw_file *files, uint32_t top, uint32_t at)
{
    if (files[at].first_child)
        return files[at].first_child;
    while (at != top && !files[at].next_sibling)
        at = files[at].folder;
    return at == top ? 0 : files[at].next_sibling;
}

static int add_to_load(struct load *load, const char *name, uint32_t version)
{
    uint32_t id = tw_intern_add(&load->names, name, strlen(name));

    if (!id || (id > load->versions.count && TW_ARRAY_ADD(&load->versions, 0) < 0))
        return -ENOMEM;
    load->versions.items[id - 1] = version;
    return 0;
}

/* Leaves NULL in `load` if the files are to be entered at once. */
static int hand_on(struct arrival *arrival, uint32_t old_folder, uint32_t new_folder,
                   struct load **load)
{
    struct tw_accesses *accesses = arrival->accesses;

    *load = tw_idmap_remove_ptr(&accesses->moving, old_folder);
    load_destroy(tw_idmap_remove_ptr(&accesses->moving, new_folder));
    if (!*load && (!accesses->files.items[old_folder].first_child ||
                   accesses->moved < ALWAYS_ENTERED + accesses->list.count / 4))
        return 0;
    *load = *load ? *load : calloc(1, sizeof(**load));
    if (!*load || tw_idmap_put_ptr(&accesses->moving, new_folder, *load) < 0) {
        load_destroy(*load);
        return -ENOMEM;
    }
    (*load)->rename = arrival->access;
    return 0;
}

int tw_folder_move(struct arrival *arrival, uint32_t old_folder, uint32_t new_folder)
{
    struct tw_accesses *accesses = arrival->accesses;
    const char *old_name = path_of(arrival, old_folder), *new_name = path_of(arrival, new_folder);
    size_t length = strlen(old_name);
    struct load *load;

    /* No kernel allows that, and a recording that says so would never end. */
    if (tw_word_starts_with(new_name, old_name) && strchr("/", new_name[length]))
        return 0;

    int error = hand_on(arrival, old_folder, new_folder, &load);
    for (uint32_t at = old_folder; error == 0 && accesses->moving.count > 0 &&
                                   (at = next_below(accesses->files.items, old_folder, at));)
        error = settle_folder(arrival, at);

    uint32_t known = accesses->files.count;
    for (uint32_t at = old_folder;
         error == 0 && (at = next_below(accesses->files.items, old_folder, at));) {
        struct tw_access from = arrival->access;
        uint32_t version = at < known ? tw_ledger_content(accesses, at) : 0;
        const char *name = path_of(arrival, at) + length;

        from.path = accesses->files.items[from.file = at].path;
        if (!version || (error = tw_ledger_add(accesses, from, TW_ACCESS_MOVE)) < 0)
            continue;
        accesses->moved += !load;
        error = load ? add_to_load(load, name, version)
                     : enter(arrival, new_folder, name, arrival->access, version);
    }
    return error;
}
