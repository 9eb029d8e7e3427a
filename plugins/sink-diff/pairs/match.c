/*
 * The children of two partners are paired in rounds. Each round hashes those that are left by a
 * looser key than the one before, and pairs equal keys in order of start, so the cost is linear and
 * the order of a parallel build does not matter.
 */
#include "pairs/match.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/exec/exec_env.h>

#include <signal.h>

/* How many execs of the same program the last round looks at for the most similar one. */
#define SIMILAR_WINDOW 16

enum round {
    ROUND_SUBTREE,  /* it and all that it started are the same, and ended alike */
    ROUND_CALL,     /* arguments, directory, and what its parent changed in the environment */
    ROUND_COMMAND,  /* arguments and directory */
    ROUND_OPERANDS, /* only options differ */
    ROUND_NAME,     /* "cc1 deflate.c" */
    ROUND_FILES,    /* another program has the same operands */
    ROUND_PROGRAM,
    ROUNDS
};

struct matcher {
    struct normalizer *normalizer;
    const struct tw_exec_tree *tree;
    uint32_t *partners;
    uint64_t *subtrees;
    uint32_t *next_alike; /* by node, in the current round */
    TW_ARRAY(uint32_t) left[SIDES];
    struct tw_exec_env_delta delta;
    struct tw_idmap deltas; /* hashes, by the two environments */
    bool failed;
};

uint64_t match_outcome(const struct tw_exec_tree *tree, uint32_t node)
{
    const struct tw_exec_process *process = tw_exec_tree_process(tree, node);

    if (tw_exec_tree_node(tree, node)->result != 0)
        return tw_idmap_key(3, tw_exec_tree_node(tree, node)->result);
    /* Whether the left of `a | head` dies of it is a race. */
    if (process->signal == SIGPIPE)
        return tw_idmap_key(1, 0);
    if (process->signal)
        return tw_idmap_key(2, process->signal);
    return process->exit_code >= 0 ? tw_idmap_key(1, process->exit_code) : 0;
}

bool match_arguments(const struct tw_exec_tree *tree, const uint32_t nodes[SIDES],
                     struct tw_exec_list args[SIDES])
{
    uint32_t lists[SIDES];

    for (int side = 0; side < SIDES; side++) {
        const struct tw_exec_node *own = tw_exec_tree_node(tree, nodes[side]),
                                  *other = tw_exec_tree_node(tree, nodes[!side]);

        lists[side] = other->has_unread_file && other->args == other->argv ? own->argv : own->args;
        args[side] = tw_exec_tree_list(tree, lists[side]);
    }
    return lists[FIRST] != lists[SECOND] && is_comparable(args[FIRST].state) &&
           is_comparable(args[SECOND].state);
}

static uint32_t form(struct matcher *matcher, uint32_t node, uint32_t text)
{
    return normalizer_form(matcher->normalizer, node, text);
}

static uint64_t hash_command(struct matcher *matcher, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(matcher->tree, index);
    struct tw_exec_list args = tw_exec_tree_list(matcher->tree, node->args);
    uint64_t hash =
        tw_idmap_key(form(matcher, index, node->program), form(matcher, index, node->cwd));

    for (uint32_t i = 0; i < args.count; i++) {
        if (!normalizer_ignores_argument(matcher->normalizer, args.items[i]))
            hash = tw_hash_add(hash, form(matcher, index, args.items[i]));
    }
    return hash;
}

/* Only the changes, so that one variable more at the root does not set every exec apart. */
static uint64_t hash_environment(struct matcher *matcher, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(matcher->tree, index);
    uint32_t before = tw_exec_tree_node(matcher->tree, node->parent)->env;
    uint64_t key = tw_hash_add(tw_idmap_key(before, node->env), side_of(matcher->tree, index));
    uint64_t hash = before == node->env ? 1 : tw_idmap_get(&matcher->deltas, key);

    if (hash)
        return hash;
    hash = 1;
    matcher->failed |=
        tw_exec_env_compare(&matcher->delta, &matcher->tree->store, before, node->env) < 0;
    for (uint32_t i = 0; i < matcher->delta.changes.count; i++) {
        struct tw_exec_env_change change = matcher->delta.changes.items[i];
        uint32_t entry = change.after ? change.after : change.before;

        if (!normalizer_ignores_variable(matcher->normalizer, entry))
            hash += tw_hash_add(form(matcher, index, entry), !change.after);
    }
    matcher->failed |= tw_idmap_put(&matcher->deltas, key, hash) < 0;
    return hash;
}

/* The atoms of the arguments that look like files, which covers those within `sh -c`; 0 if none. */
static uint64_t hash_files(struct matcher *matcher, uint32_t index)
{
    struct tw_exec_list args =
        tw_exec_tree_list(matcher->tree, tw_exec_tree_node(matcher->tree, index)->args);
    uint64_t hash = 0;

    for (uint32_t i = 1; i < args.count; i++) {
        const char *at = tw_exec_tree_text(matcher->tree, form(matcher, index, args.items[i]));

        for (size_t length; (length = next_atom(&at)); at += length) {
            if (*at != '-' && memchr(at, '.', length))
                hash = tw_hash_add(hash, tw_hash_bytes(at, length));
        }
    }
    return hash;
}

/* 0 keeps the exec out of that round. */
static uint64_t round_key(struct matcher *matcher, enum round round, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(matcher->tree, index);
    uint32_t cwd = form(matcher, index, node->cwd);
    uint64_t files;

    switch (round) {
    case ROUND_SUBTREE:
        return matcher->subtrees[index];
    case ROUND_CALL:
        return tw_hash_add(hash_command(matcher, index), hash_environment(matcher, index));
    case ROUND_COMMAND:
        return hash_command(matcher, index);
    case ROUND_OPERANDS:
        files = hash_files(matcher, index);
        return files ? tw_hash_add(files, tw_idmap_key(node->program, cwd)) : 0;
    case ROUND_NAME:
        return tw_idmap_key(normalizer_name(matcher->normalizer, index), cwd);
    case ROUND_FILES:
        return hash_files(matcher, index);
    default:
        return form(matcher, index, node->program);
    }
}

/* How many arguments the two have in common at their starts and ends. */
static uint32_t similarity(struct matcher *matcher, uint32_t first, uint32_t second)
{
    struct tw_exec_list a =
        tw_exec_tree_list(matcher->tree, tw_exec_tree_node(matcher->tree, first)->args);
    struct tw_exec_list b =
        tw_exec_tree_list(matcher->tree, tw_exec_tree_node(matcher->tree, second)->args);
    const uint32_t nodes[SIDES] = {first, second};
    uint32_t score = 0;

    for (uint32_t i = 0; i < a.count && i < b.count; i++) {
        score += normalizer_are_equal(matcher->normalizer, nodes, a.items[i], b.items[i]);
        score += normalizer_are_equal(matcher->normalizer, nodes, a.items[a.count - 1 - i],
                                      b.items[b.count - 1 - i]);
    }
    return score;
}

static void pair(struct matcher *matcher, uint32_t first, uint32_t second)
{
    matcher->partners[first] = second;
    matcher->partners[second] = first;
}

/* Takes a partner for `first` out of the chain that starts at `chain`; returns the chain's start.
 */
static uint32_t take_partner(struct matcher *matcher, enum round round, uint32_t first,
                             uint32_t chain)
{
    uint32_t *best = &chain, best_score = 0;
    uint32_t *link = &chain;

    for (int i = 0; round == ROUND_PROGRAM && *link && i < SIMILAR_WINDOW; i++) {
        uint32_t score = similarity(matcher, first, *link);

        if (score > best_score) {
            best_score = score;
            best = link;
        }
        link = &matcher->next_alike[*link];
    }
    pair(matcher, first, *best);
    *best = matcher->next_alike[*best];
    return chain;
}

static void drop_paired(struct matcher *matcher)
{
    for (int side = 0; side < SIDES; side++) {
        uint32_t *items = matcher->left[side].items, kept = 0;

        for (uint32_t i = 0; i < matcher->left[side].count; i++) {
            if (!matcher->partners[items[i]])
                items[kept++] = items[i];
        }
        matcher->left[side].count = kept;
    }
}

static void run_round(struct matcher *matcher, enum round round)
{
    struct tw_idmap chains = {0};

    for (uint32_t i = matcher->left[SECOND].count; i-- > 0;) {
        uint32_t second = matcher->left[SECOND].items[i];
        uint64_t key = round_key(matcher, round, second);

        matcher->next_alike[second] = tw_idmap_get(&chains, key);
        matcher->failed |= key && tw_idmap_put(&chains, key, second) < 0;
    }
    for (uint32_t i = 0; i < matcher->left[FIRST].count; i++) {
        uint32_t first = matcher->left[FIRST].items[i];
        uint64_t key = round_key(matcher, round, first);
        uint32_t chain = tw_idmap_get(&chains, key);

        if (chain)
            tw_idmap_put(&chains, key, take_partner(matcher, round, first, chain));
    }
    tw_idmap_finish(&chains);
    drop_paired(matcher);
}

/* Pairs what is the same at both ends first, so that one of many equal probes meets its own. */
static void pair_ends(struct matcher *matcher)
{
    const uint32_t *first = matcher->left[FIRST].items, *second = matcher->left[SECOND].items;
    uint32_t first_count = matcher->left[FIRST].count, second_count = matcher->left[SECOND].count,
             head = 0;
    const uint64_t *subtrees = matcher->subtrees;

    for (; head < first_count && head < second_count &&
           subtrees[first[head]] == subtrees[second[head]];
         head++)
        pair(matcher, first[head], second[head]);
    while (first_count-- > head && second_count-- > head &&
           subtrees[first[first_count]] == subtrees[second[second_count]])
        pair(matcher, first[first_count], second[second_count]);
    drop_paired(matcher);
}

static void match_children(struct matcher *matcher, const uint32_t parents[SIDES])
{
    const struct tw_exec_tree *tree = matcher->tree;

    for (uint32_t side = 0; side < SIDES; side++) {
        matcher->left[side].count = 0;
        for (uint32_t at = tw_exec_tree_node(tree, parents[side])->first_child; at;
             at = tw_exec_tree_node(tree, at)->next_sibling) {
            if (!matcher->partners[at] && side_of(tree, at) == side)
                matcher->failed |= TW_ARRAY_ADD(&matcher->left[side], at) < 0;
        }
    }
    pair_ends(matcher);
    for (int round = 0; round < ROUNDS && matcher->left[FIRST].count && matcher->left[SECOND].count;
         round++)
        run_round(matcher, round);
    /* The two commands are to be compared, whatever they are called. */
    if (!parents[FIRST] && matcher->left[FIRST].count == 1 && matcher->left[SECOND].count == 1)
        pair(matcher, matcher->left[FIRST].items[0], matcher->left[SECOND].items[0]);
}

static void hash_subtrees(struct matcher *matcher)
{
    const struct tw_exec_tree *tree = matcher->tree;

    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);

        /* A failed exec counts only as the last word of its process: the others search PATH. */
        if (node->result != 0 && tw_exec_tree_process(tree, i)->attempt != i) {
            matcher->partners[i] = MATCH_IGNORED;
            continue;
        }
        /* Until now this held the sum of the children's, which has no order. */
        matcher->subtrees[i] =
            tw_hash_add(tw_hash_add(matcher->subtrees[i], match_outcome(tree, i)),
                        round_key(matcher, ROUND_CALL, i));
        matcher->subtrees[node->parent] += matcher->subtrees[i];
    }
}

uint32_t *match_execs(struct normalizer *normalizer)
{
    const struct tw_exec_tree *tree = normalizer->tree;
    struct matcher matcher = {
        .normalizer = normalizer,
        .tree = tree,
        .partners = calloc(tree->nodes.count, sizeof(uint32_t)),
        .subtrees = calloc(tree->nodes.count, sizeof(uint64_t)),
        .next_alike = calloc(tree->nodes.count, sizeof(uint32_t)),
    };

    matcher.failed = !matcher.partners || !matcher.subtrees || !matcher.next_alike;
    if (!matcher.failed) {
        hash_subtrees(&matcher);
        match_children(&matcher, (uint32_t[]){0, 0});
    }
    for (uint32_t i = 1; !matcher.failed && i < tree->nodes.count; i++) {
        uint32_t partner = matcher.partners[i];

        if (partner && partner != MATCH_IGNORED && side_of(tree, i) == FIRST)
            match_children(&matcher, (uint32_t[]){i, partner});
    }
    free(matcher.subtrees);
    free(matcher.next_alike);
    TW_ARRAY_FINISH(&matcher.left[FIRST]);
    TW_ARRAY_FINISH(&matcher.left[SECOND]);
    TW_ARRAY_FINISH(&matcher.delta.changes);
    tw_idmap_finish(&matcher.deltas);
    if (!matcher.failed)
        return matcher.partners;
    free(matcher.partners);
    return NULL;
}
