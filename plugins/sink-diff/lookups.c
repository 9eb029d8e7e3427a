#include "lookups.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/graph/places.h>

/* What one exec of a pair looked for. */
struct seen {
    struct tw_idmap found;  /* by the normal form of a real path */
    struct tw_idmap missed; /* by the normal form of a path */
    struct tw_idmap names;  /* of the files that it found */
};

int lookups_init(struct lookups *lookups, struct normalizer *normalizer,
                 const struct tw_accesses *accesses)
{
    *lookups = (struct lookups){.normalizer = normalizer, .accesses = accesses};
    if (accesses->list.count == 0)
        return 0;
    lookups->first = calloc(normalizer->tree->nodes.count, sizeof(*lookups->first));
    lookups->next = calloc(accesses->list.count, sizeof(*lookups->next));
    if (!lookups->first || !lookups->next)
        return -ENOMEM;
    for (uint32_t i = accesses->list.count - 1; i > 0; i--) {
        const struct tw_access *access = &accesses->list.items[i];
        const struct tw_file *file = &accesses->files.items[access->file];

        /* The program itself is compared apart, and a file of the run's own making has no place. */
        if (access->op == TW_ACCESS_MISSING ||
            (access->op == TW_ACCESS_READ && !access->is_loaded && !access->is_via_link &&
             !access->is_inherited && !file->is_special && !file->is_gone)) {
            lookups->next[i] = lookups->first[access->node];
            lookups->first[access->node] = i;
        }
    }
    return 0;
}

void lookups_finish(struct lookups *lookups)
{
    free(lookups->first);
    free(lookups->next);
    TW_ARRAY_FINISH(&lookups->relocations);
}

static const char *text_of(const struct lookups *lookups, uint32_t text)
{
    return tw_exec_tree_text(lookups->normalizer->tree, text);
}

static uint32_t real_path(const struct lookups *lookups, const struct tw_access *access)
{
    return lookups->accesses->files.items[access->file].path;
}

static uint32_t form_of(const struct lookups *lookups, const struct tw_access *access,
                        uint32_t path)
{
    return normalizer_form(lookups->normalizer, access->node, path);
}

/* To the linker, libz.so and libz.a are one name. */
static uint64_t name_of(const struct lookups *lookups, const struct tw_access *access)
{
    const char *name = tw_word_basename(text_of(lookups, access->path));
    const char *extension = tw_word_extension(name);
    bool is_library = tw_word_starts_with(name, "lib") && tw_word_is_in(extension, "so a");

    return tw_hash_bytes(name, is_library ? (size_t)(extension - name) : strlen(name));
}

/* These differ between any two runs. */
static bool is_volatile(const char *path)
{
    return tw_place_of(&(struct tw_places){"", "", ""}, path) == TW_PLACE_KERNEL ||
           strstr(path, "/__pycache__/") || strstr(path, "/.cache/") || strstr(path, "/_cacache/");
}

static int gather(const struct lookups *lookups, uint32_t node, struct seen *seen)
{
    for (uint32_t at = lookups->first[node]; at; at = lookups->next[at]) {
        const struct tw_access *access = &lookups->accesses->list.items[at];

        if (access->op == TW_ACCESS_MISSING
                ? tw_idmap_put(&seen->missed, form_of(lookups, access, access->path), 1) < 0
                : tw_idmap_put(&seen->found, form_of(lookups, access, real_path(lookups, access)),
                               1) < 0 ||
                      tw_idmap_put(&seen->names, name_of(lookups, access), 1) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* `only` has, by name, a file that only the good run read. The bad run's are paired with those. */
static int compare_read(struct lookups *lookups, const struct tw_access *access, enum side side,
                        const struct seen *other, struct tw_idmap *only,
                        const uint32_t nodes[SIDES])
{
    struct relocation relocation = {{0}};
    uint32_t path = relocation.paths[side] = real_path(lookups, access);
    uint64_t name = name_of(lookups, access);

    if (tw_idmap_get(&other->found, form_of(lookups, access, path)) ||
        is_volatile(text_of(lookups, path)))
        return 0;
    if (!tw_idmap_get(&other->names, name)) {
        bool is_absent = !lookups->accesses->files.items[access->file].version &&
                         tw_idmap_get(&other->missed, form_of(lookups, access, access->path));

        return is_absent ? TW_ARRAY_ADD(&lookups->relocations, relocation) : 0;
    }
    if (side == GOOD)
        return tw_idmap_get(only, name) ? 0 : tw_idmap_put(only, name, path);
    relocation.paths[GOOD] = tw_idmap_remove(only, name);
    if (!relocation.paths[GOOD] ||
        normalizer_are_equal(lookups->normalizer, nodes, relocation.paths[GOOD], path))
        return 0;
    return TW_ARRAY_ADD(&lookups->relocations, relocation);
}

int lookups_compare(struct lookups *lookups, const uint32_t nodes[SIDES])
{
    struct seen seen[SIDES] = {0};
    struct tw_idmap only = {0};
    int error = 0;

    lookups->relocations.count = 0;
    if (!lookups->first || !lookups->first[nodes[GOOD]] || !lookups->first[nodes[BAD]])
        return 0;
    for (int side = 0; error == 0 && side < SIDES; side++)
        error = gather(lookups, nodes[side], &seen[side]);
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t at = lookups->first[nodes[side]]; error == 0 && at; at = lookups->next[at]) {
            const struct tw_access *access = &lookups->accesses->list.items[at];

            if (access->op == TW_ACCESS_READ)
                error = compare_read(lookups, access, side, &seen[!side], &only, nodes);
        }
    }
    for (int side = 0; side < SIDES; side++) {
        tw_idmap_finish(&seen[side].found);
        tw_idmap_finish(&seen[side].missed);
        tw_idmap_finish(&seen[side].names);
    }
    tw_idmap_finish(&only);
    return error;
}
