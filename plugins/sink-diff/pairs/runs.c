#include "pairs/runs.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/graph/places.h>

static int pair_files(struct runs *runs)
{
    struct tw_idmap by_form = {0};
    int error = 0;

    for (int side = 0; side < SIDES; side++) {
        const struct tw_accesses *accesses = runs->accesses[side];

        for (uint32_t i = 1; error == 0 && i < accesses->files.count; i++) {
            const struct tw_file *file = &accesses->files.items[i];
            uint32_t node = accesses->list.items[file->first_access].node;

            if (!node || file->is_folder || (file->is_gone && !file->is_input))
                continue;

            /* Names may share a form, as those with a date do, so the same name goes first. */
            uint32_t form = normalizer_form(&runs->normalizer, node, file->path);
            uint32_t same = tw_accesses_find(runs->accesses[!side], runs->tree,
                                             tw_exec_tree_text(runs->tree, file->path));
            bool is_literal = !strstr(tw_exec_tree_text(runs->tree, form), NORMAL_START);
            uint32_t first = same && is_literal ? same : tw_idmap_get(&by_form, form);
            if (side == FIRST && !(same && is_literal)) {
                error = tw_idmap_put(&by_form, form, first ? UINT32_MAX : i);
            } else if (side == SECOND && first && first != UINT32_MAX) {
                runs->file_partners[SECOND][i] = first;
                runs->file_partners[FIRST][first] = i;
            }
        }
    }
    tw_idmap_finish(&by_form);
    return error;
}

/* Besides their writers, versions are paired by each of these in turn. */
enum likeness { BY_NAME, BY_HASH, BY_ORDER, LIKENESSES };

/* 0 leaves the version out. */
static uint64_t version_key(struct runs *runs, enum side side, uint32_t version,
                            enum likeness likeness)
{
    const struct tw_accesses *accesses = runs->accesses[side];
    const struct tw_access *write = tw_accesses_writer(accesses, version);
    const struct tw_file *file = &accesses->files.items[write->file];
    uint32_t partner = runs_partner(runs, write->node);

    if (!partner || runs->version_partners[side][version] || write->is_handed_on ||
        accesses->versions.items[version].is_moved || file->is_folder || file->is_special)
        return 0;
    return tw_idmap_key(side == FIRST ? write->node : partner,
                        likeness == BY_NAME
                            ? normalizer_form(&runs->normalizer, write->node, file->path)
                        : likeness == BY_HASH ? tw_accesses_hash(accesses, version)
                                              : file->is_gone);
}

/* Versions with the same key are paired in the order in which they were written. */
static int pair_versions(struct runs *runs, enum likeness likeness)
{
    struct tw_idmap counts[SIDES] = {0}, firsts = {0};
    int error = 0;

    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 1; error == 0 && i < runs->accesses[side]->versions.count; i++) {
            uint64_t key = version_key(runs, side, i, likeness);
            uint64_t count = tw_idmap_get(&counts[side], key) + 1;
            uint32_t first = tw_idmap_get(&firsts, tw_hash_add(key, count));

            if (!key || (error = tw_idmap_put(&counts[side], key, count)) < 0)
                continue;
            if (side == FIRST) {
                error = tw_idmap_put(&firsts, tw_hash_add(key, count), i);
            } else if (first) {
                runs->version_partners[SECOND][i] = first;
                runs->version_partners[FIRST][first] = i;
            }
        }
    }
    tw_idmap_finish(&counts[FIRST]);
    tw_idmap_finish(&counts[SECOND]);
    tw_idmap_finish(&firsts);
    return error;
}

static bool has_hashes(const struct runs *runs)
{
    for (uint32_t i = 0; i < runs->tree->sources.count; i++) {
        const struct tw_exec_source *source = &runs->tree->sources.items[i];

        if (source->exec_count && !(source->collected & TW_COLLECTED_CONTENT))
            return false;
    }
    return runs->accesses[FIRST]->list.count && runs->accesses[SECOND]->list.count;
}

int runs_pair(struct runs *runs, struct tw_exec_tree *tree, struct ignored ignored)
{
    runs->tree = tree;
    runs->has_hashes = has_hashes(runs);
    if (normalizer_init(&runs->normalizer, tree, ignored) < 0 ||
        !(runs->partners = match_execs(&runs->normalizer)))
        return -ENOMEM;
    if (!runs->has_hashes)
        return 0;
    for (int side = 0; side < SIDES; side++) {
        const struct tw_accesses *accesses = runs->accesses[side];

        runs->file_partners[side] = calloc(accesses->files.count, sizeof(uint32_t));
        runs->version_partners[side] = calloc(accesses->versions.count, sizeof(uint32_t));
        if (!runs->file_partners[side] || !runs->version_partners[side])
            return -ENOMEM;
    }
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++) {
        if (pair_versions(runs, likeness) < 0)
            return -ENOMEM;
    }
    return pair_files(runs);
}

void runs_finish(struct runs *runs)
{
    for (int side = 0; side < SIDES; side++) {
        free(runs->file_partners[side]);
        free(runs->version_partners[side]);
    }
    free(runs->partners);
    normalizer_finish(&runs->normalizer);
}

bool runs_ignore_file(const struct runs *runs, enum side side, uint32_t file)
{
    const struct tw_file *entry = &runs->accesses[side]->files.items[file];
    enum tw_file_kind kind = tw_accesses_kind(runs->accesses[side], file);
    struct tw_places anywhere = tw_places_of(NULL, NULL);

    /* A note from before the run, such as Cargo.lock, may well be an input. */
    return entry->is_special || entry->is_folder || tw_file_kind_is_private(kind) ||
           (kind == TW_FILE_NOTE && entry->version) ||
           tw_place_of(&anywhere, tw_exec_tree_text(runs->tree, entry->path)) == TW_PLACE_KERNEL;
}

bool runs_file_was_edited(const struct runs *runs, uint32_t second_file)
{
    const struct tw_file *second = &runs->accesses[SECOND]->files.items[second_file];
    const struct tw_file *first =
        &runs->accesses[FIRST]->files.items[runs->file_partners[SECOND][second_file]];

    return first->is_input && second->is_input && first->first_hash && second->first_hash &&
           first->first_hash != second->first_hash && !runs_ignore_file(runs, SECOND, second_file);
}
