/* Walks back from the outputs: to the execs that wrote them, what those read, and who wrote that.
 */
#include "uses.h"

#include "answers/pipes/pipes.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <sys/param.h>

#define SHA256_OF_NOTHING "e3b0c44298fc1c14"

enum visit_kind { VISIT_VERSION, VISIT_EXEC, VISIT_PIPE, VISIT_USE };

struct visit {
    enum visit_kind kind;
    uint32_t index;
    enum role role;
};

struct walk {
    struct uses *uses;
    const struct tw_file_report *files;
    const struct tw_exec_tree *tree;
    const struct tw_accesses *accesses;
    struct pipe_ends *pipes;
    uint32_t *first_read, *next_read; /* by node and by access */
    struct tw_idmap read_by_hash;     /* by node and hash */
    struct tw_idmap seen;
    TW_ARRAY(struct visit) visits;
    bool failed;
};

static bool is_new(struct walk *walk, uint64_t what, enum visit_kind kind, enum role role)
{
    uint64_t key = tw_hash_add(what, kind * ROLE_COUNT + role);

    if (tw_idmap_get(&walk->seen, key))
        return false;
    walk->failed |= tw_idmap_put(&walk->seen, key, 1) < 0;
    return true;
}

static void add_visit(struct walk *walk, enum visit_kind kind, uint32_t index, enum role role)
{
    if (index && is_new(walk, index, kind, role))
        walk->failed |= TW_ARRAY_ADD(&walk->visits, (struct visit){kind, index, role}) < 0;
}

static void add_read(struct walk *walk, const struct tw_access *read, enum role role)
{
    if (read->version)
        add_visit(walk, VISIT_VERSION, read->version, role);
    else if (is_new(walk, tw_idmap_key(read->file, read->path), VISIT_USE, role))
        walk->failed |=
            TW_ARRAY_ADD(&walk->uses->list, (struct use){read->file, read->path, role}) < 0;
}

/* A linker's own C library is opened first, and a trace leaves out the repeat for its output. */
static void add_own_libc(struct walk *walk, uint32_t node, enum role role)
{
    for (uint32_t at = walk->first_read[node]; at; at = walk->next_read[at]) {
        const struct tw_access *read = &walk->accesses->list.items[at];

        if (tw_word_starts_with(tw_word_basename(tw_exec_tree_text(walk->tree, read->path)),
                                "libc.so."))
            add_read(walk, read, role);
    }
}

static void visit_exec(struct walk *walk, uint32_t index, enum role role)
{
    const struct tw_exec_node *node = tw_exec_tree_node(walk->tree, index);
    struct reader reader =
        reader_of(walk->files, index, &walk->accesses->list.items[walk->first_read[index]]);
    bool lacks_libc = false;

    /* They read all there is, and what they write is lists and options for others. */
    if (tw_tool_is(reader.program, TW_TOOL_BUILD | TW_TOOL_GENERATOR | TW_TOOL_LAUNCHER))
        role = ROLE_TOOL;
    for (uint32_t at = walk->first_read[index]; at; at = walk->next_read[at]) {
        const struct tw_access *read = &walk->accesses->list.items[at];
        const char *name = tw_word_basename(tw_exec_tree_text(walk->tree, read->path));
        enum role own = role == ROLE_TOOL ? ROLE_TOOL : reader_role_of(&reader, read);

        if (own == ROLE_RUNTIME && tw_word_starts_with(name, "libc.so"))
            lacks_libc = tw_word_is(name, "libc.so");
        add_read(walk, read, MIN(own, role));
    }
    if (lacks_libc)
        add_own_libc(walk, index, ROLE_RUNTIME);
    add_visit(walk, VISIT_PIPE, walk->pipes[index].input, role);
    add_visit(walk, VISIT_EXEC, node->parent, walk->pipes[index].reads_parent ? role : ROLE_TOOL);
    for (uint32_t at = tw_tool_is(reader.program, TW_TOOL_SHELL) ? node->first_child : 0; at;
         at = tw_exec_tree_node(walk->tree, at)->next_sibling)
        add_visit(walk, VISIT_PIPE, walk->pipes[at].is_captured ? at : 0, role);
}

static void visit_version(struct walk *walk, uint32_t index, enum role role)
{
    const struct tw_accesses *accesses = walk->accesses;
    const struct tw_version *version = &accesses->versions.items[index];
    const struct tw_access *write = &accesses->list.items[version->access];
    const char *program =
        tw_exec_tree_text(walk->tree, tw_exec_tree_node(walk->tree, write->node)->program);
    uint32_t original = tw_idmap_get(&walk->read_by_hash, tw_idmap_key(write->node, version->hash));

    /* The access before a rename's or a link's is that of the old name. */
    original = version->is_moved ? version->access - 1 : original;
    if (original && accesses->list.items[original].version == index)
        original = 0;
    if (write->is_in_place || write->is_inherited)
        add_visit(walk, VISIT_VERSION, version->previous, role);
    if (original)
        add_read(walk, &accesses->list.items[original], role);
    else if (role != ROLE_TOOL && tw_tool_is(program, TW_TOOL_LAUNCHER) &&
             tw_accesses_kind(accesses, write->file) == TW_FILE_ORDINARY)
        walk->uses->cache_hits++;
    add_visit(walk, VISIT_EXEC, write->node, original || version->is_symlink ? ROLE_TOOL : role);
}

static void list_reads(struct walk *walk)
{
    for (uint32_t i = walk->accesses->list.count; i-- > 1;) {
        const struct tw_access *read = &walk->accesses->list.items[i];
        const struct tw_file *file = &walk->accesses->files.items[read->file];

        if (read->op == TW_ACCESS_READ && !read->is_handed_on && !read->is_via_link &&
            !file->is_folder && !file->is_special) {
            walk->next_read[i] = walk->first_read[read->node];
            walk->first_read[read->node] = i;
        }
    }
    /* An output with the hash of something that its writer read is a copy of just that. */
    for (uint32_t i = 1; i < walk->accesses->versions.count; i++) {
        uint32_t hash = walk->accesses->versions.items[i].hash;

        walk->failed |=
            hash &&
            tw_idmap_put(&walk->seen,
                         tw_idmap_key(tw_accesses_writer(walk->accesses, i)->node, hash), 1) < 0;
    }
    for (uint32_t i = 1; i < walk->accesses->list.count; i++) {
        const struct tw_access *read = &walk->accesses->list.items[i];
        uint64_t key = tw_idmap_key(read->node, read->hash);

        if (read->hash && !read->is_loaded && tw_idmap_get(&walk->seen, key) &&
            (!read->version ||
             tw_accesses_writer(walk->accesses, read->version)->node != read->node) &&
            !tw_word_starts_with(tw_exec_tree_text(walk->tree, read->hash), SHA256_OF_NOTHING))
            walk->failed |= tw_idmap_put(&walk->read_by_hash, key, i) < 0;
    }
    tw_idmap_finish(&walk->seen);
}

static void add_roots(struct walk *walk, uint32_t artifact)
{
    const struct tw_accesses *accesses = walk->accesses;

    add_visit(walk, VISIT_VERSION, accesses->files.items[artifact].version, ROLE_INPUT);
    for (uint32_t i = 1; !artifact && i < accesses->files.count; i++) {
        const struct tw_file *file = &accesses->files.items[i];
        enum tw_file_kind kind = tw_file_is_output(file) && !file->is_folder
                                     ? tw_accesses_kind(accesses, i)
                                     : TW_FILE_CACHE;

        if (kind == TW_FILE_ORDINARY || kind == TW_FILE_PACKAGE)
            add_visit(walk, VISIT_VERSION, file->version, ROLE_INPUT);
    }
    for (uint32_t i = 1; !artifact && i < walk->tree->nodes.count; i++)
        add_visit(walk, VISIT_EXEC, i, ROLE_TOOL);
}

int uses_find(struct uses *uses, const struct tw_file_report *files, uint32_t artifact)
{
    struct walk walk = {uses, files, &files->report.tree, &files->accesses,
                        .pipes = pipes_find(&files->report.tree)};

    walk.first_read = calloc(walk.tree->nodes.count, sizeof(uint32_t));
    walk.next_read = calloc(walk.accesses->list.count, sizeof(uint32_t));
    walk.failed = !walk.pipes || !walk.first_read || !walk.next_read;
    if (!walk.failed) {
        list_reads(&walk);
        add_roots(&walk, artifact);
    }
    while (!walk.failed && walk.visits.count > 0) {
        struct visit visit = walk.visits.items[--walk.visits.count];

        if (visit.kind == VISIT_VERSION)
            visit_version(&walk, visit.index, visit.role);
        else if (visit.kind == VISIT_EXEC)
            visit_exec(&walk, visit.index, visit.role);
        for (uint32_t at = visit.index; visit.kind == VISIT_PIPE && at;
             at = walk.pipes[at].next_writer)
            add_visit(&walk, VISIT_EXEC, at, visit.role);
    }
    free(walk.pipes);
    free(walk.first_read);
    free(walk.next_read);
    tw_idmap_finish(&walk.read_by_hash);
    tw_idmap_finish(&walk.seen);
    TW_ARRAY_FINISH(&walk.visits);
    return walk.failed ? -ENOMEM : 0;
}
