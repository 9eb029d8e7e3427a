#include "ledger.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/graph/places.h>

#include <sys/param.h>

uint32_t tw_ledger_file(const struct tw_accesses *accesses, uint32_t path)
{
    return path < accesses->file_by_path.count ? accesses->file_by_path.items[path] : 0;
}

uint32_t tw_accesses_find(const struct tw_accesses *accesses, const struct tw_exec_tree *tree,
                          const char *path)
{
    return tw_ledger_file(accesses, tw_intern_find(&tree->store.texts, path, strlen(path)));
}

uint32_t tw_accesses_origin(const struct tw_accesses *accesses, uint32_t version)
{
    while (accesses->versions.items[version].origin)
        version = accesses->versions.items[version].origin;
    return version;
}

enum tw_file_kind tw_accesses_kind(const struct tw_accesses *accesses, uint32_t file)
{
    const struct tw_file *files = accesses->files.items;
    uint8_t kind = TW_FILE_ORDINARY;

    for (uint32_t at = file; at && !files[at].holds_project; at = files[at].folder) {
        /* A folder such as conf.d or compile is no depfile or script. */
        if (at == file || (files[at].kind != TW_FILE_NOTE && files[at].kind != TW_FILE_HELPER))
            kind = MAX(kind, files[at].kind);
    }
    return kind;
}

static uint32_t add_file(struct arrival *arrival, uint32_t path)
{
    struct tw_accesses *accesses = arrival->accesses;
    const struct tw_exec_tree *tree = arrival->tree;
    const char *text = tw_exec_tree_text(tree, path);
    struct tw_file file = {
        .mtime_ns = TW_MTIME_UNKNOWN,
        .path = path,
        .kind = tw_file_kind_by_name(tw_word_basename(text)),
        .holds_project =
            tree->sources.count &&
            tw_place_below(text, tw_exec_tree_text(
                                     tree, tw_exec_tree_source(tree, arrival->access.node)->cwd)),
    };

    while (accesses->file_by_path.count <= path) {
        if (TW_ARRAY_ADD(&accesses->file_by_path, 0) < 0)
            return 0;
    }
    if (TW_ARRAY_ADD(&accesses->files, file) < 0)
        return 0;
    return accesses->file_by_path.items[path] = accesses->files.count - 1;
}

uint32_t tw_ledger_need_file(struct arrival *arrival, uint32_t path)
{
    struct tw_accesses *accesses = arrival->accesses;
    uint32_t file = tw_ledger_file(accesses, path);

    if (file || !path || !(file = add_file(arrival, path)))
        return file;

    const char *text = tw_exec_tree_text(arrival->tree, path);
    const char *end = text + strlen(text);
    for (uint32_t child = file; (end = memrchr(text, '/', end - text)) && end > text;) {
        uint32_t name = tw_exec_store_add_text(&arrival->tree->store, text, end - text);
        uint32_t known = tw_ledger_file(accesses, name);
        uint32_t folder = known || !name ? known : add_file(arrival, name);
        struct tw_file *files = accesses->files.items;

        if (!folder)
            return 0;
        files[child].folder = folder;
        files[child].next_sibling = files[folder].first_child;
        files[folder].first_child = child;
        if (known)
            break;
        files[child = folder].is_folder = true;
    }
    return file;
}

int tw_ledger_add(struct tw_accesses *accesses, struct tw_access access, enum tw_access_op op)
{
    struct tw_file *file = &accesses->files.items[access.file];

    access.op = op;
    if (!access.path)
        return -ENOMEM;
    if (!access.file)
        return TW_ARRAY_ADD(&accesses->list, access);
    if (!file->first_access) {
        file->first_access = accesses->list.count;
        file->mtime_ns = access.mtime_ns;
    }
    if (op == TW_ACCESS_TOUCH)
        file->last_touch = accesses->list.count;
    access.version = file->is_gone && op != TW_ACCESS_WRITE ? 0 : file->version;
    file->is_input |= !file->version && tw_access_consumes(&access);
    file->is_gone = op == TW_ACCESS_REMOVE || op == TW_ACCESS_MOVE;
    return TW_ARRAY_ADD(&accesses->list, access);
}

int tw_ledger_add_write(struct tw_accesses *accesses, struct tw_access access,
                        struct tw_version version)
{
    struct tw_file *file = &accesses->files.items[access.file];

    version.access = accesses->list.count;
    version.previous = file->is_gone ? 0 : file->version;
    if (!access.path || TW_ARRAY_ADD(&accesses->versions, version) < 0)
        return -ENOMEM;
    file->version = accesses->versions.count - 1;
    return tw_ledger_add(accesses, access, TW_ACCESS_WRITE);
}

int tw_ledger_move(struct tw_accesses *accesses, struct tw_access from, struct tw_access to,
                   enum tw_access_op op)
{
    struct tw_version version = {.origin = tw_ledger_content(accesses, from.file),
                                 .is_moved = true};

    return tw_ledger_add(accesses, from, op) < 0 ? -ENOMEM
                                                 : tw_ledger_add_write(accesses, to, version);
}
