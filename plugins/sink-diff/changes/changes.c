#include "changes/changes.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/exec/exec_env.h>

/* Counts in `balance` are offset by this, since a map holds no 0. */
#define EVEN ((uint64_t)1 << 32)

#define SHORT_VALUE 2

void changes_finish(struct changes *changes)
{
    TW_ARRAY_FINISH(&changes->list);
    TW_ARRAY_FINISH(&changes->words);
    TW_ARRAY_FINISH(&changes->ranked);
    TW_ARRAY_FINISH(&changes->hidden);
    free(changes->has_other_inputs);
    TW_ARRAY_FINISH(&changes->trail);
    TW_ARRAY_FINISH(&changes->atoms);
    tw_idmap_finish(&changes->by_signature);
    tw_idmap_finish(&changes->explained);
    tw_idmap_finish(&changes->balance);
}

void changes_leave(struct changes *changes, uint32_t trail_length)
{
    while (changes->trail.count > trail_length)
        tw_idmap_remove(&changes->explained, changes->trail.items[--changes->trail.count]);
}

struct change *changes_add(struct changes *changes, struct change change, uint64_t signature)
{
    signature = tw_hash_add(signature, tw_idmap_key(change.kind, change.cause));

    uint32_t place = tw_idmap_get(&changes->by_signature, signature);
    if (!place) {
        if (TW_ARRAY_ADD(&changes->list, change) < 0 ||
            tw_idmap_put(&changes->by_signature, signature, changes->list.count) < 0) {
            changes->failed = true;
            return NULL;
        }
        place = changes->list.count;
        changes->causes += !change.cause && !change.after_failure;
        if (change.cause) {
            struct change *cause = &changes->list.items[change.cause - 1];

            changes->list.items[(cause->last_effect ? cause->last_effect : change.cause) - 1]
                .next_effect = place;
            cause->last_effect = place;
        }
    }
    changes->list.items[place - 1].times++;
    return &changes->list.items[place - 1];
}

static void weigh_atom(struct changes *changes, uint64_t atom, enum side side)
{
    uint64_t weight = tw_idmap_get(&changes->balance, atom);

    changes->failed |= !weight && TW_ARRAY_ADD(&changes->atoms, atom) < 0;
    weight = (weight ? weight : EVEN) + (side == SECOND ? 1 : -1);
    changes->failed |= tw_idmap_put(&changes->balance, atom, weight) < 0;
}

static void weigh_word(struct changes *changes, const char *at, enum side side)
{
    uint64_t previous = 0;

    for (size_t length; (length = next_atom(&at)); at += length) {
        /* GCC hands -DNAME to cc1 as -D NAME. */
        size_t option = at[0] == '-' && (at[1] == 'D' || at[1] == 'I') ? 2 : 0;
        uint64_t atom = tw_hash_bytes(at + option, length - option);

        /* A value such as 1 turns up by chance, so it counts only together with its name. */
        if (previous && at[-1] == '=' && length <= SHORT_VALUE && *at != '-')
            atom = tw_hash_add(previous, atom);
        if (length > option)
            weigh_atom(changes, atom, side);
        previous = atom;
    }
}

/*
 * Leaves in `atoms` a key for each atom that one side has more often, with that side. A variable's
 * name comes first, as two variables that change alike are still two.
 */
static void find_atoms(struct changes *changes, struct normalizer *normalizer,
                       const struct difference *difference)
{
    uint32_t kept = 0;

    changes->atoms.count = 0;
    if (difference->kind == CHANGE_VARIABLE) {
        enum side side = difference->words[FIRST].count ? FIRST : SECOND;
        const char *entry = tw_exec_tree_text(normalizer->tree, difference->words[side].items[0]);

        weigh_atom(changes, ~tw_hash_bytes(entry, tw_exec_env_name_length(entry)), SECOND);
    }
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < difference->words[side].count; i++) {
            uint32_t form = normalizer_form(normalizer, difference->nodes[side],
                                            difference->words[side].items[i]);

            weigh_word(changes, tw_exec_tree_text(normalizer->tree, form), side);
        }
    }
    for (uint32_t i = 0; i < changes->atoms.count; i++) {
        uint64_t weight = tw_idmap_remove(&changes->balance, changes->atoms.items[i]);

        if (weight != EVEN)
            changes->atoms.items[kept++] = tw_hash_add(changes->atoms.items[i], weight > EVEN);
    }
    changes->atoms.count = kept;
}

/* The change that brought an atom in; 0 if none did. One variable explains no other beside it. */
static uint32_t find_cause(const struct changes *changes, const struct difference *difference,
                           uint64_t atom)
{
    uint64_t node_and_cause = tw_idmap_get(&changes->explained, atom);
    bool is_beside = node_and_cause >> 32 == difference->nodes[SECOND];

    return difference->kind == CHANGE_VARIABLE && is_beside ? 0 : (uint32_t)node_and_cause;
}

static void explain_atoms(struct changes *changes, uint32_t node, uint32_t cause)
{
    for (uint32_t i = 0; i < changes->atoms.count; i++) {
        uint64_t atom = changes->atoms.items[i];

        if (!tw_idmap_get(&changes->explained, atom))
            changes->failed |=
                TW_ARRAY_ADD(&changes->trail, atom) < 0 ||
                tw_idmap_put(&changes->explained, atom, tw_idmap_key(node, cause)) < 0;
    }
}

static void keep_words(struct changes *changes, struct change *change,
                       const struct difference *difference)
{
    change->first_word = changes->words.count;
    for (int side = 0; side < SIDES; side++) {
        change->words[side] = difference->words[side].count;
        for (uint32_t i = 0; i < difference->words[side].count; i++)
            changes->failed |= TW_ARRAY_ADD(&changes->words, difference->words[side].items[i]) < 0;
    }
}

struct change *changes_add_whole(struct changes *changes, const struct difference *difference,
                                 uint64_t signature)
{
    struct change new = {.kind = difference->kind,
                         .nodes = {difference->nodes[FIRST], difference->nodes[SECOND]}};
    struct change *change = changes_add(changes, new, signature);

    if (change && change->times == 1)
        keep_words(changes, change, difference);
    return change;
}

uint32_t changes_add_difference(struct changes *changes, struct normalizer *normalizer,
                                const struct difference *difference, uint32_t above)
{
    struct change new = {.kind = difference->kind,
                         .nodes = {difference->nodes[FIRST], difference->nodes[SECOND]}};
    uint64_t signature = 0;

    find_atoms(changes, normalizer, difference);
    for (uint32_t i = 0; i < changes->atoms.count; i++) {
        uint32_t cause = find_cause(changes, difference, changes->atoms.items[i]);

        new.cause = new.cause ? new.cause : cause;
        signature += cause ? 0 : changes->atoms.items[i];
    }
    if (new.cause && !signature) {
        struct change *cause = &changes->list.items[new.cause - 1];

        cause->reached += cause->last_node != new.nodes[SECOND];
        cause->last_node = new.nodes[SECOND];
        return new.cause;
    }
    new.cause = new.cause ? new.cause : above;
    if (!signature)
        signature = tw_exec_tree_node(normalizer->tree, new.nodes[SECOND])->program;

    struct change *change = changes_add(changes, new, signature);
    if (!change)
        return 0;
    if (change->times == 1)
        keep_words(changes, change, difference);
    change->last_node = new.nodes[SECOND];

    uint32_t cause = new.cause ? new.cause : change - changes->list.items + 1;
    explain_atoms(changes, new.nodes[SECOND], cause);
    return cause;
}
