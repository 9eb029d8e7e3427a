#include "folder_moves.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <sys/param.h>

void tw_accesses_finish(struct tw_accesses *accesses)
{
    TW_ARRAY_FINISH(&accesses->list);
    TW_ARRAY_FINISH(&accesses->files);
    TW_ARRAY_FINISH(&accesses->versions);
    TW_ARRAY_FINISH(&accesses->file_by_path);
    tw_folder_moves_finish(accesses);
    tw_buffer_finish(&accesses->path);
}

static const char *field_text(const struct arrival *arrival, const char *key)
{
    const char *text = "";

    tw_value_bytes(tw_message_get(arrival->message, key), &text, NULL);
    return text;
}

static bool field_is_true(const struct arrival *arrival, const char *key)
{
    int value = 0;

    tw_value_bool(tw_message_get(arrival->message, key), &value);
    return value;
}

static void look_for_cache(struct arrival *arrival, uint32_t file)
{
    const struct tw_exec_tree *tree = arrival->tree;
    const struct tw_exec_node *node = tw_exec_tree_node(tree, arrival->access.node);
    struct tw_file *files = arrival->accesses->files.items;
    const char *path = tw_exec_tree_text(tree, files[file].path);
    int levels = tw_file_kind_find_cache(tw_exec_tree_text(tree, node->program),
                                         tw_exec_tree_text(tree, node->exe), path);

    for (int i = 0; i < levels; i++)
        file = files[file].folder;
    if (levels > 0 && file)
        files[file].kind = TW_FILE_CACHE;
}

static uint32_t read_hash(const struct arrival *arrival, const char *key)
{
    const struct tw_value *hash = tw_message_get(arrival->message, key);

    return tw_value_state(hash) == TW_OK ? tw_exec_store_add_value(&arrival->tree->store, hash) : 0;
}

/* The file holds content with that hash now. */
static void note_hash(struct tw_accesses *accesses, uint32_t index, uint32_t hash)
{
    struct tw_file *file = &accesses->files.items[index];

    if (hash && file->version && !file->is_gone)
        accesses->versions.items[tw_accesses_origin(accesses, file->version)].hash = hash;
    else if (hash && index && !file->version && !file->first_hash)
        file->first_hash = hash;
}

/* Makes the access for one of the event's two paths. Its `path` is 0 without memory. */
static struct tw_access read_path(struct arrival *arrival, const char *path_key,
                                  const char *real_key, const char *mtime_key)
{
    struct tw_exec_store *store = &arrival->tree->store;
    const struct tw_value *real = tw_message_get(arrival->message, real_key);
    const struct tw_value *mtime = tw_message_get(arrival->message, mtime_key);
    struct tw_access access = arrival->access;

    access.path = tw_exec_store_add_value(store, tw_message_get(arrival->message, path_key));
    if (tw_value_int(mtime, &access.mtime_ns) != TW_OK)
        access.mtime_ns = mtime ? TW_MTIME_UNKNOWN : TW_MTIME_ABSENT;
    if (access.op == TW_ACCESS_MISSING || access.op == TW_ACCESS_DENIED ||
        access.op == TW_ACCESS_EXISTS) {
        access.real = tw_value_state(real) == TW_OK ? tw_exec_store_add_value(store, real) : 0;
        return access;
    }
    const char *type = field_text(arrival, TW_FIELD_FILE_TYPE);
    bool is_folder_move =
        strcmp(type, "directory") == 0 && tw_message_get(arrival->message, TW_FIELD_TO);
    access.file = tw_ledger_need_file(arrival, tw_value_state(real) == TW_OK
                                                   ? tw_exec_store_add_value(store, real)
                                                   : access.path);
    if (!access.file || (arrival->accesses->moving.count > 0 &&
                         tw_folder_settle(arrival, access.file, is_folder_move) < 0)) {
        access.path = 0;
        return access;
    }

    struct tw_file *file = &arrival->accesses->files.items[access.file];
    file->is_folder = strcmp(type, "directory") == 0 || access.op == TW_ACCESS_LIST;
    file->is_special |= strcmp(type, "special") == 0;
    if (!file->first_access)
        look_for_cache(arrival, access.file);
    return access;
}

static int add_open(struct arrival *arrival, struct tw_access access)
{
    struct tw_accesses *accesses = arrival->accesses;
    struct tw_file *file = &accesses->files.items[access.file];
    struct tw_access *opener = &accesses->list.items[file->last_open];
    uint32_t link = tw_ledger_file(accesses, access.path);

    /* A program that reads its own output may not have finished it. */
    if (!file->version || tw_accesses_writer(accesses, file->version)->node != access.node)
        note_hash(accesses, access.file, access.hash);
    if (access.is_inherited) {
        const struct tw_exec_node *node = tw_exec_tree_node(arrival->tree, access.node);

        if (file->is_log)
            return 0;
        opener->is_handed_on |= file->last_open && opener->op == access.op;
        file->is_log = tw_tool_is(tw_exec_tree_text(arrival->tree, node->program), TW_TOOL_BUILD);
    } else if (access.op == TW_ACCESS_READ && link != access.file &&
               accesses->files.items[link].version) {
        struct tw_access via = access;

        via.file = link;
        via.hash = 0;
        via.is_via_link = true;
        if (tw_ledger_add(accesses, via, TW_ACCESS_READ) < 0)
            return -ENOMEM;
    }
    if (!access.is_inherited && (access.op == TW_ACCESS_WRITE || !file->is_log)) {
        file->last_open = accesses->list.count;
        file->is_log = false;
    }
    return access.op == TW_ACCESS_WRITE
               ? tw_ledger_add_write(accesses, access, (struct tw_version){0})
               : tw_ledger_add(accesses, access, TW_ACCESS_READ);
}

static int add_rename(struct arrival *arrival, bool is_link)
{
    struct tw_accesses *accesses = arrival->accesses;
    struct tw_access to = read_path(arrival, TW_FIELD_TO, TW_FIELD_TO_REAL, TW_FIELD_TO_MTIME_NS);

    note_hash(accesses, to.file, read_hash(arrival, TW_FIELD_PREVIOUS_SHA256));
    if (is_link && field_is_true(arrival, TW_FIELD_SYMBOLIC)) {
        accesses->files.items[to.file].is_folder = false;
        return tw_ledger_add_write(accesses, to, (struct tw_version){.is_symlink = true});
    }

    struct tw_access from = read_path(arrival, TW_FIELD_PATH, TW_FIELD_REAL, TW_FIELD_MTIME_NS);
    struct tw_version other = {.origin = tw_ledger_content(accesses, to.file), .is_moved = true};
    if (tw_ledger_move(accesses, from, to, is_link ? TW_ACCESS_READ : TW_ACCESS_MOVE) < 0)
        return -ENOMEM;
    if (field_is_true(arrival, TW_FIELD_EXCHANGE))
        return tw_ledger_add_write(accesses, from, other);
    return is_link ? 0 : tw_folder_move(arrival, from.file, to.file);
}

static int add_content(struct arrival *arrival)
{
    const char *real = field_text(arrival, TW_FIELD_REAL);
    uint32_t file = tw_accesses_find(arrival->accesses, arrival->tree,
                                     *real ? real : field_text(arrival, TW_FIELD_PATH));

    if (arrival->accesses->files.items[file].version)
        note_hash(arrival->accesses, file, read_hash(arrival, TW_FIELD_SHA256));
    return 0;
}

static int add_event(struct arrival *arrival)
{
    static const char *const names[] = {
        [TW_ACCESS_READ] = TW_OP_READ,       [TW_ACCESS_WRITE] = TW_OP_WRITE,
        [TW_ACCESS_MISSING] = TW_OP_MISSING, [TW_ACCESS_LIST] = TW_OP_LIST,
        [TW_ACCESS_REMOVE] = TW_OP_REMOVE,   [TW_ACCESS_MOVE] = TW_OP_RENAME,
        [TW_ACCESS_PROBE] = TW_OP_PROBE,     [TW_ACCESS_DENIED] = TW_OP_DENIED,
        [TW_ACCESS_TOUCH] = TW_OP_TOUCH,     [TW_ACCESS_EXISTS] = TW_OP_EXISTS,
    };
    const char *name = field_text(arrival, TW_FIELD_OP);
    bool is_link = strcmp(name, TW_OP_LINK) == 0;
    uint8_t op = 0;

    if (strcmp(name, TW_OP_CONTENT) == 0)
        return add_content(arrival);
    while (op < TW_COUNT_OF(names) && strcmp(name, names[op]) != 0)
        op++;
    if (op == TW_COUNT_OF(names) && !is_link)
        return 0;
    if (tw_value_state(tw_message_get(arrival->message, TW_FIELD_PATH)) != TW_OK ||
        ((is_link || op == TW_ACCESS_MOVE) &&
         tw_value_state(tw_message_get(arrival->message, TW_FIELD_TO)) != TW_OK)) {
        arrival->accesses->unreadable++;
        return 0;
    }
    if (is_link || op == TW_ACCESS_MOVE)
        return add_rename(arrival, is_link);
    arrival->access.op = op;
    if (op == TW_ACCESS_WRITE)
        arrival->access.is_in_place = field_is_true(arrival, TW_FIELD_IN_PLACE);
    if (op == TW_ACCESS_MISSING || op == TW_ACCESS_DENIED) {
        int64_t result = 0;

        tw_value_int(tw_message_get(arrival->message, TW_FIELD_RESULT), &result);
        arrival->access.result = MAX(INT16_MIN, MIN(result, 0));
        arrival->access.is_writing = field_is_true(arrival, TW_FIELD_WRITING);
    }

    struct tw_access access = read_path(arrival, TW_FIELD_PATH, TW_FIELD_REAL, TW_FIELD_MTIME_NS);
    if (op == TW_ACCESS_READ)
        access.hash = read_hash(arrival, TW_FIELD_SHA256);
    else if (op == TW_ACCESS_WRITE || op == TW_ACCESS_REMOVE)
        note_hash(arrival->accesses, access.file, read_hash(arrival, TW_FIELD_PREVIOUS_SHA256));
    return op == TW_ACCESS_READ || op == TW_ACCESS_WRITE
               ? add_open(arrival, access)
               : tw_ledger_add(arrival->accesses, access, op);
}

int tw_accesses_add(struct tw_accesses *accesses, struct tw_exec_tree *tree,
                    const struct tw_message *message)
{
    struct arrival arrival = {accesses, tree, message, {.mtime_ns = TW_MTIME_UNKNOWN}};
    uint64_t by = 0;
    int64_t time_ns = 0;

    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END))
        return tw_folder_settle_all(&arrival);
    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_FILE))
        return 0;
    if (accesses->list.count == 0 &&
        (TW_ARRAY_ADD(&accesses->files, (struct tw_file){0}) < 0 ||
         TW_ARRAY_ADD(&accesses->versions, (struct tw_version){0}) < 0 ||
         TW_ARRAY_ADD(&accesses->list, (struct tw_access){0}) < 0))
        return -ENOMEM;
    if (tw_value_uint(tw_message_get(message, TW_FIELD_BY), &by) == TW_OK)
        arrival.access.node = tw_exec_tree_find(tree, by);

    uint64_t start_ns = tw_exec_tree_node(tree, arrival.access.node)->start_ns;
    tw_message_time(message, &time_ns);
    if (arrival.access.node && time_ns > 0 && (uint64_t)time_ns > start_ns)
        arrival.access.offset_ns = time_ns - start_ns;
    arrival.access.is_loaded = field_is_true(&arrival, TW_FIELD_LOADED);
    arrival.access.is_inherited = tw_message_get(message, TW_FIELD_FD) != NULL;
    return add_event(&arrival);
}
