#include "changes/lookups.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/graph/places.h>

/* What one exec of a pair looked for. */
struct seen {
    uint32_t node;
    const struct tw_accesses *accesses;
    struct tw_idmap found;  /* by the normal form of a real path */
    struct tw_idmap missed; /* by the normal form of a path */
    struct tw_idmap names;  /* of the files that it found */
    struct tw_idmap only;   /* by name: an access to a file that the other did not read */
};

/* The program itself is compared apart, and a file of the run's own making has no place. */
static bool is_lookup(const struct tw_accesses *accesses, const struct tw_access *access)
{
    const struct tw_file *file = &accesses->files.items[access->file];

    return access->op == TW_ACCESS_MISSING ||
           (access->op == TW_ACCESS_READ && !access->is_loaded && !access->is_via_link &&
            !access->is_inherited && !file->is_special && !file->is_gone);
}

int lookups_init(struct lookups *lookups, struct runs *runs)
{
    *lookups = (struct lookups){.runs = runs};
    if (!(lookups->first = calloc(runs->tree->nodes.count, sizeof(*lookups->first))))
        return -ENOMEM;
    for (int side = 0; side < SIDES; side++) {
        const struct tw_accesses *accesses = runs->accesses[side];

        if (!(lookups->next[side] = calloc(accesses->list.count + 1, sizeof(uint32_t))))
            return -ENOMEM;
        for (uint32_t i = accesses->list.count; i-- > 1;) {
            const struct tw_access *access = &accesses->list.items[i];

            if (is_lookup(accesses, access)) {
                lookups->next[side][i] = lookups->first[access->node];
                lookups->first[access->node] = i;
            }
        }
    }
    return 0;
}

void lookups_finish(struct lookups *lookups)
{
    free(lookups->first);
    free(lookups->next[FIRST]);
    free(lookups->next[SECOND]);
    TW_ARRAY_FINISH(&lookups->relocations);
}

static uint32_t real_path(const struct seen *seen, uint32_t access)
{
    return seen->accesses->files.items[seen->accesses->list.items[access].file].path;
}

static uint32_t form_of(const struct lookups *lookups, const struct seen *seen, uint32_t path)
{
    return normalizer_form(&lookups->runs->normalizer, seen->node, path);
}

/* To the linker, libz.so and libz.a are one name. */
static uint64_t name_of(const struct lookups *lookups, const struct tw_access *access)
{
    const char *name = tw_word_basename(tw_exec_tree_text(lookups->runs->tree, access->path));
    const char *extension = tw_word_extension(name);
    bool is_library = tw_word_starts_with(name, "lib") && tw_word_is_in(extension, "so a");

    return tw_hash_bytes(name, is_library ? (size_t)(extension - name) : strlen(name));
}

static int gather(const struct lookups *lookups, enum side side, struct seen *seen)
{
    for (uint32_t at = lookups->first[seen->node]; at; at = lookups->next[side][at]) {
        const struct tw_access *access = &seen->accesses->list.items[at];

        if (access->op == TW_ACCESS_MISSING
                ? tw_idmap_put(&seen->missed, form_of(lookups, seen, access->path), 1) < 0
                : tw_idmap_put(&seen->found, form_of(lookups, seen, real_path(seen, at)), 1) < 0 ||
                      tw_idmap_put(&seen->names, name_of(lookups, access), 1) < 0)
            return -ENOMEM;
    }
    return 0;
}

static bool is_read_by_one(const struct lookups *lookups, const struct seen seen[SIDES],
                           enum side side, uint32_t at)
{
    const struct tw_access *access = &seen[side].accesses->list.items[at];

    return access->op == TW_ACCESS_READ &&
           !tw_idmap_get(&seen[!side].found,
                         form_of(lookups, &seen[side], real_path(&seen[side], at))) &&
           !runs_ignore_file(lookups->runs, side, access->file);
}

/*
 * Whether the other exec would have read the file, had it been there. A compiler leaves a folder
 * that is missing out of its search, and so never misses the header that wraps one of the system's.
 */
static bool was_not_found(const struct lookups *lookups, const struct seen seen[SIDES],
                          enum side side, const struct tw_access *access)
{
    const struct tw_exec_tree *tree = lookups->runs->tree;
    const struct tw_file *file = &seen[side].accesses->files.items[access->file];
    const char *path = tw_exec_tree_text(tree, file->path);
    struct tw_places places = tw_places_of(tree, tw_exec_tree_source(tree, access->node));

    if (file->version)
        return false;
    return tw_idmap_get(&seen[!side].missed, form_of(lookups, &seen[side], access->path)) ||
           (tw_idmap_get(&seen[!side].names, name_of(lookups, access)) &&
            tw_place_of(&places, path) != TW_PLACE_SYSTEM &&
            match_outcome(tree, seen[FIRST].node) == match_outcome(tree, seen[SECOND].node));
}

static int compare_read(struct lookups *lookups, const struct seen seen[SIDES], enum side side,
                        uint32_t at)
{
    const struct tw_access *access = &seen[side].accesses->list.items[at];
    const uint32_t nodes[SIDES] = {seen[FIRST].node, seen[SECOND].node};
    uint64_t name = name_of(lookups, access);
    uint32_t other = tw_idmap_get(&seen[!side].only, name);
    struct relocation relocation = {{0}};

    relocation.paths[side] = real_path(&seen[side], at);
    if (!other)
        return was_not_found(lookups, seen, side, access)
                   ? TW_ARRAY_ADD(&lookups->relocations, relocation)
                   : 0;
    relocation.paths[!side] = real_path(&seen[!side], other);
    if (side == FIRST || tw_idmap_get(&seen[side].only, name) != at ||
        normalizer_are_equal(&lookups->runs->normalizer, nodes, relocation.paths[FIRST],
                             relocation.paths[SECOND]))
        return 0;
    return TW_ARRAY_ADD(&lookups->relocations, relocation);
}

static int note_read(struct lookups *lookups, struct seen *seen, uint32_t at)
{
    uint64_t name = name_of(lookups, &seen->accesses->list.items[at]);

    return tw_idmap_get(&seen->only, name) ? 0 : tw_idmap_put(&seen->only, name, at);
}

int lookups_compare(struct lookups *lookups, const uint32_t nodes[SIDES])
{
    struct seen seen[SIDES] = {{nodes[FIRST], .accesses = lookups->runs->accesses[FIRST]},
                               {nodes[SECOND], .accesses = lookups->runs->accesses[SECOND]}};
    int error = 0;

    lookups->relocations.count = 0;
    if (!lookups->first[nodes[FIRST]] || !lookups->first[nodes[SECOND]])
        return 0;
    for (int side = 0; error == 0 && side < SIDES; side++)
        error = gather(lookups, side, &seen[side]);
    /* Each side's own files are noted first, and then held against the other's. */
    for (int pass = 0; pass < 2 * SIDES; pass++) {
        enum side side = pass % SIDES;

        for (uint32_t at = lookups->first[nodes[side]]; error == 0 && at;
             at = lookups->next[side][at]) {
            if (is_read_by_one(lookups, seen, side, at))
                error = pass < SIDES ? note_read(lookups, &seen[side], at)
                                     : compare_read(lookups, seen, side, at);
        }
    }
    for (int side = 0; side < SIDES; side++) {
        tw_idmap_finish(&seen[side].found);
        tw_idmap_finish(&seen[side].missed);
        tw_idmap_finish(&seen[side].names);
        tw_idmap_finish(&seen[side].only);
    }
    return error;
}
