#include "answers/footprint/footprint.h"

#include <inttypes.h>

void footprint_finish(struct footprint *footprint)
{
    TW_ARRAY_FINISH(&footprint->entries);
    TW_ARRAY_FINISH(&footprint->peers);
    tw_idmap_finish(&footprint->peer_by_key);
    tw_buffer_finish(&footprint->name);
}

const char *role_key(enum role role)
{
    static const char *const keys[ROLE_COUNT] = {"inputs",  "listed",    "outputs",
                                                 "removed", "temporary", "refused"};

    return keys[role];
}

const char *below_home(const struct tw_places *places, const char *path)
{
    const char *rest = tw_place_below(places->home, path);

    return rest ? rest : tw_place_below(places->real_home, path);
}

static int32_t field_number(const struct tw_message *message, const char *key, int32_t otherwise)
{
    int64_t number;

    return tw_value_int(tw_message_get(message, key), &number) == TW_OK ? (int32_t)number
                                                                        : otherwise;
}

static uint32_t add_peer_name(struct footprint *footprint, struct tw_exec_tree *tree,
                              const struct peer *peer, const struct tw_value *path)
{
    const char *address = tw_exec_tree_text(tree, peer->address);
    struct tw_buffer *name = &footprint->name;

    if (!peer->address)
        return tw_exec_store_add_value(&tree->store, path);
    tw_buffer_clear(name);
    tw_buffer_printf(name, strchr(address, ':') ? "[%s]:%" PRId32 : "%s:%" PRId32, address,
                     peer->port);
    return tw_exec_store_add_text(&tree->store, name->data, name->length);
}

int footprint_add_peer(struct footprint *footprint, struct tw_exec_tree *tree,
                       const struct tw_message *message)
{
    uint64_t by = 0;

    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NETWORK))
        return 0;
    tw_value_uint(tw_message_get(message, TW_FIELD_BY), &by);
    struct peer peer = {
        .op = tw_exec_store_add_value(&tree->store, tw_message_get(message, TW_FIELD_OP)),
        .address = tw_exec_store_add_value(&tree->store, tw_message_get(message, TW_FIELD_ADDRESS)),
        .node = tw_exec_tree_find(tree, by),
        .port = field_number(message, TW_FIELD_PORT, 0),
        .result = field_number(message, TW_FIELD_RESULT, 0),
    };
    peer.name = add_peer_name(footprint, tree, &peer, tw_message_get(message, TW_FIELD_PATH));
    peer.is_bind = strcmp(tw_exec_tree_text(tree, peer.op), TW_OP_BIND) == 0;
    footprint->has_network = true;
    if (tw_exec_store_state(&tree->store, peer.op) != TW_OK || !peer.name ||
        (peer.address ? tw_exec_store_state(&tree->store, peer.address) != TW_OK
                      : tw_exec_store_state(&tree->store, peer.name) == TW_ERROR)) {
        footprint->unreadable_peers++;
        return 0;
    }

    uint64_t key = tw_idmap_key(peer.op, peer.name);
    uint64_t known = tw_idmap_get(&footprint->peer_by_key, key);
    int32_t *result = known ? &footprint->peers.items[known - 1].result : NULL;
    if (known && *result != 0 &&
        (peer.result == 0 || peer.result == -EINPROGRESS || *result == -EINPROGRESS))
        *result = peer.result;
    if (known)
        return 0;
    if (footprint->name.failed || TW_ARRAY_ADD(&footprint->peers, peer) < 0)
        return -ENOMEM;
    return tw_idmap_put(&footprint->peer_by_key, key, footprint->peers.count);
}

/* A folder that the run made goes without saying if the run also made something in it. */
static bool has_new_child(const struct tw_accesses *accesses, const struct tw_file *folder)
{
    for (uint32_t at = folder->first_child; at; at = accesses->files.items[at].next_sibling) {
        const struct tw_file *child = &accesses->files.items[at];

        if (child->version && child->is_gone == folder->is_gone)
            return true;
    }
    return false;
}

/* The role that an access gives its file; ROLE_COUNT for none. */
static enum role role_of(const struct tw_accesses *accesses, const struct tw_access *access)
{
    const struct tw_file *file = &accesses->files.items[access->file];
    bool takes_name = access->op == TW_ACCESS_REMOVE || access->op == TW_ACCESS_MOVE;

    if (access->op == TW_ACCESS_DENIED || access->is_writing)
        return ROLE_REFUSED;
    if (!access->file || file->is_special)
        return ROLE_COUNT;
    if (access->op == TW_ACCESS_TOUCH)
        return file->version ? ROLE_COUNT : ROLE_OUTPUT;
    if (access->op == TW_ACCESS_LIST)
        return access->version ? ROLE_COUNT : ROLE_LISTED;
    if (takes_name && !file->version && file->is_gone)
        return ROLE_REMOVED;
    if (tw_access_consumes(access) && !access->version)
        return file->is_input ? ROLE_INPUT : ROLE_COUNT;
    if (access != tw_accesses_writer(accesses, file->version) || has_new_child(accesses, file))
        return ROLE_COUNT;
    return file->is_gone ? ROLE_TEMPORARY : ROLE_OUTPUT;
}

static int entry_compare(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    if (a->role != b->role)
        return TW_ARRAY_ORDER(a->role, b->role);
    return a->place != b->place ? TW_ARRAY_ORDER(a->place, b->place) : strcmp(a->path, b->path);
}

/* A file in the home folder may be a link to one elsewhere, and the run still depends on the link.
 */
static uint32_t path_to_show(const struct tw_file_report *report, const struct tw_access *access)
{
    const struct tw_exec_tree *tree = &report->report.tree;
    uint32_t real = access->file ? report->accesses.files.items[access->file].path : access->real;

    if (!real || access->path == real)
        return access->path;

    enum tw_place place = tw_place_of(&report->places, tw_exec_tree_text(tree, real));
    bool leaves_home =
        place != TW_PLACE_PROJECT && place != TW_PLACE_HOME &&
        tw_place_of(&report->places, tw_exec_tree_text(tree, access->path)) == TW_PLACE_HOME;
    return leaves_home ? access->path : real;
}

static int add_entry(struct footprint *footprint, const struct tw_file_report *report,
                     struct tw_idmap *by_key, const struct tw_access *access, enum role role)
{
    uint32_t text = path_to_show(report, access);
    uint64_t key = tw_idmap_key(role, text), known = tw_idmap_get(by_key, key);

    if (known) {
        footprint->entries.items[known - 1].is_writing |= access->is_writing;
        return 0;
    }

    const char *path = tw_exec_tree_text(&report->report.tree, text);
    struct entry entry = {
        .path = path,
        .node = access->node,
        .role = role,
        .place = tw_place_of(&report->places, path),
        .is_folder = report->accesses.files.items[access->file].is_folder,
        .is_writing = access->is_writing,
    };
    return TW_ARRAY_ADD(&footprint->entries, entry) < 0
               ? -ENOMEM
               : tw_idmap_put(by_key, key, footprint->entries.count);
}

/* A try goes without saying if the run did write the file, as after `rm -f` or a `mkdir -p`. */
static bool was_written(const struct tw_file_report *report, const struct tw_access *access)
{
    const struct tw_exec_tree *tree = &report->report.tree;
    uint32_t file =
        tw_accesses_find(&report->accesses, tree, tw_exec_tree_text(tree, access->path));

    return file && report->accesses.files.items[file].version;
}

int footprint_add_files(struct footprint *footprint, const struct tw_file_report *report)
{
    const struct tw_accesses *accesses = &report->accesses;
    const struct tw_exec_tree *tree = &report->report.tree;
    struct tw_idmap by_key = {0};
    int error = 0;

    for (uint32_t i = 0; i < tree->sources.count; i++)
        footprint->has_network |= (tree->sources.items[i].collected & TW_COLLECTED_NETWORK) != 0;
    for (uint32_t i = 1; i < accesses->list.count && !error; i++) {
        const struct tw_access *access = &accesses->list.items[i];
        enum role role = role_of(accesses, access);

        if (role != ROLE_COUNT && !(access->op == TW_ACCESS_MISSING && was_written(report, access)))
            error = add_entry(footprint, report, &by_key, access, role);
    }
    tw_idmap_finish(&by_key);
    TW_ARRAY_SORT(&footprint->entries, entry_compare);
    return error;
}

bool entry_is_routine(const struct entry *entry)
{
    bool only_looks = entry->role == ROLE_INPUT || entry->role == ROLE_LISTED ||
                      (entry->role == ROLE_REFUSED && !entry->is_writing);

    if (entry->place == TW_PLACE_SYSTEM || entry->place == TW_PLACE_KERNEL)
        return only_looks;
    if (entry->role == ROLE_TEMPORARY || entry->role == ROLE_LISTED || entry->role == ROLE_REFUSED)
        return entry->place == TW_PLACE_PROJECT || entry->place == TW_PLACE_TEMP;
    return false;
}
