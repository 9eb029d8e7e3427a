/* Walks both trees together, depth first, and compares each exec with its partner. */
#include "changes.h"

#include "match.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/exec/exec_env.h>

/* A pair on the path from the roots. */
struct frame {
    uint32_t nodes[SIDES];
    uint32_t next_child; /* of the good run's */
    uint32_t trail_length;
    uint32_t above;       /* the cause of the nearest change of command */
    bool outcome_differs; /* in a child, which is then the one to report */
};

struct walk {
    struct changes *changes;
    struct normalizer *normalizer;
    const struct tw_exec_tree *tree;
    const uint32_t *partners;
    struct lookups *lookups;
    const struct limits *limits;
    uint32_t *sizes; /* by node: how many execs are below it */
    TW_ARRAY(struct frame) path;
    struct difference difference;
    struct tw_exec_env_delta delta;
    uint64_t delta_of; /* the two environments, which the next pair most often has too */
    uint64_t first_outcome_ns;
};

static uint32_t file_difference(struct walk *walk, const struct frame *frame)
{
    if (walk->difference.failed)
        return 0;
    return changes_add_difference(walk->changes, walk->normalizer, &walk->difference, frame->above);
}

/* Returns the cause under which they were filed; 0 if they are equal or either is unknown. */
static uint32_t compare_texts(struct walk *walk, const struct frame *frame, enum change_kind kind,
                              uint32_t good, uint32_t bad)
{
    if ((good && tw_exec_store_state(&walk->tree->store, good) != TW_OK) ||
        (bad && tw_exec_store_state(&walk->tree->store, bad) != TW_OK) ||
        (good && bad ? normalizer_are_equal(walk->normalizer, frame->nodes, good, bad)
                     : kind != CHANGE_VARIABLE))
        return 0;
    difference_begin(&walk->difference, kind, frame->nodes);
    difference_add_word(&walk->difference, GOOD, good);
    difference_add_word(&walk->difference, BAD, bad);
    return file_difference(walk, frame);
}

static void compare_environments(struct walk *walk, const struct frame *frame,
                                 const struct frame *parent)
{
    const struct tw_exec_tree *tree = walk->tree;
    uint32_t good = tw_exec_tree_node(tree, frame->nodes[GOOD])->env;
    uint32_t bad = tw_exec_tree_node(tree, frame->nodes[BAD])->env;

    /* What is only handed on differed above already. */
    if (good == tw_exec_tree_node(tree, parent->nodes[GOOD])->env &&
        bad == tw_exec_tree_node(tree, parent->nodes[BAD])->env)
        return;
    if (walk->delta_of != tw_idmap_key(good, bad))
        walk->changes->failed |= tw_exec_env_compare(&walk->delta, &tree->store, good, bad) < 0;
    walk->delta_of = tw_idmap_key(good, bad);
    for (uint32_t i = 0; i < walk->delta.changes.count; i++) {
        struct tw_exec_env_change change = walk->delta.changes.items[i];
        uint32_t entry = change.after ? change.after : change.before;

        if (!normalizer_ignores_variable(walk->normalizer, entry))
            compare_texts(walk, frame, CHANGE_VARIABLE, change.before, change.after);
    }
}

static uint32_t compare_arguments(struct walk *walk, const struct frame *frame)
{
    const struct tw_exec_tree *tree = walk->tree;
    uint32_t good = match_arguments(tree, frame->nodes[GOOD], frame->nodes[BAD]);
    uint32_t bad = match_arguments(tree, frame->nodes[BAD], frame->nodes[GOOD]);
    const struct tw_exec_list args[SIDES] = {tw_exec_tree_list(tree, good),
                                             tw_exec_tree_list(tree, bad)};

    if (good == bad || args[GOOD].state != TW_OK || args[BAD].state != TW_OK ||
        !difference_of_arguments(&walk->difference, walk->normalizer, frame->nodes, args))
        return 0;
    return file_difference(walk, frame);
}

/* For a difference that is never the effect of a changed word, and is known by its own words. */
static void add_whole(struct walk *walk, const struct frame *frame, enum change_kind kind,
                      const uint32_t words[SIDES])
{
    uint64_t signature = 0;

    difference_begin(&walk->difference, kind, frame->nodes);
    for (int side = 0; side < SIDES; side++) {
        difference_add_word(&walk->difference, side, words[side]);
        signature = tw_hash_add(signature, words[side]);
    }
    changes_add_whole(walk->changes, &walk->difference, signature);
}

static void compare_limits(struct walk *walk, const struct frame *frame, const struct frame *parent)
{
    struct limit_words own[SIDES], above[SIDES];

    for (int side = 0; side < SIDES; side++) {
        own[side] = limits_of(walk->limits, walk->tree, frame->nodes[side]);
        above[side] = limits_of(walk->limits, walk->tree, parent->nodes[side]);
    }
    for (int i = 0; i < LIMIT_COUNT; i++) {
        const uint32_t words[SIDES] = {own[GOOD].words[i], own[BAD].words[i]};

        if (words[GOOD] && words[BAD] && words[GOOD] != words[BAD] &&
            (words[GOOD] != above[GOOD].words[i] || words[BAD] != above[BAD].words[i]))
            add_whole(walk, frame, CHANGE_LIMIT, words);
    }
}

static void compare_files(struct walk *walk, const struct frame *frame)
{
    walk->changes->failed |= lookups_compare(walk->lookups, frame->nodes) < 0;
    for (uint32_t i = 0; i < walk->lookups->relocations.count; i++)
        add_whole(walk, frame, CHANGE_FILE, walk->lookups->relocations.items[i].paths);
}

static void compare_pair(struct walk *walk, struct frame *frame, const struct frame *parent)
{
    const struct tw_exec_node *good = tw_exec_tree_node(walk->tree, frame->nodes[GOOD]);
    const struct tw_exec_node *bad = tw_exec_tree_node(walk->tree, frame->nodes[BAD]);

    compare_limits(walk, frame, parent);
    compare_environments(walk, frame, parent);
    compare_texts(walk, frame, CHANGE_DIRECTORY, good->cwd, bad->cwd);

    uint32_t cause = compare_arguments(walk, frame);
    frame->above = cause ? cause : frame->above;
    /* The last place where a search of PATH failed is no program. */
    if (good->result != 0 || bad->result != 0)
        return;
    cause = compare_texts(walk, frame, CHANGE_PROGRAM, good->filename, bad->filename);
    cause = cause ? cause : compare_texts(walk, frame, CHANGE_PROGRAM, good->exe, bad->exe);
    frame->above = cause ? cause : frame->above;
    /* Another program is bound to read other files. */
    if (!cause)
        compare_files(walk, frame);
}

static bool outcomes_differ(const struct walk *walk, const struct frame *frame)
{
    uint64_t good = match_outcome(walk->tree, frame->nodes[GOOD]);
    uint64_t bad = match_outcome(walk->tree, frame->nodes[BAD]);

    return frame->nodes[GOOD] && good && bad && good != bad;
}

static void add_outcome(struct walk *walk, const struct frame *frame)
{
    const struct tw_exec_tree *tree = walk->tree;
    uint32_t good = frame->nodes[GOOD], bad = frame->nodes[BAD];
    uint64_t end_ns = tw_exec_tree_node(tree, bad)->end_ns;
    uint64_t signature = tw_hash_add(match_outcome(tree, good), match_outcome(tree, bad));

    changes_add(walk->changes, (struct change){.kind = CHANGE_OUTCOME, .nodes = {good, bad}},
                tw_hash_add(signature, tw_exec_tree_node(tree, bad)->program));
    if (!walk->changes->first_outcome[BAD] || end_ns < walk->first_outcome_ns) {
        memcpy(walk->changes->first_outcome, frame->nodes, sizeof(frame->nodes));
        walk->first_outcome_ns = end_ns;
    }
}

static void add_unpaired(struct walk *walk, const struct frame *parent, enum side side,
                         uint32_t node)
{
    const struct tw_exec_tree *tree = walk->tree;
    struct change new = {.kind = CHANGE_UNPAIRED, .cause = parent->above};
    uint32_t name = normalizer_name(walk->normalizer, node);

    /* All that a failed run never got to is one change. */
    new.after_failure = outcomes_differ(walk, parent) &&
                        !tw_exec_process_failed(tw_exec_tree_process(tree, parent->nodes[side]));
    new.cause = new.after_failure ? 0 : new.cause;
    new.nodes[side] = node;

    struct change *change =
        changes_add(walk->changes, new, tw_idmap_key(side, new.after_failure ? 0 : name));
    if (change)
        change->reached += walk->sizes[node];
}

static void leave_pair(struct walk *walk)
{
    const struct tw_exec_tree *tree = walk->tree;
    struct frame *frame = &walk->path.items[--walk->path.count];

    for (uint32_t side = 0; side < SIDES; side++) {
        for (uint32_t at = tw_exec_tree_node(tree, frame->nodes[side])->first_child; at;
             at = tw_exec_tree_node(tree, at)->next_sibling) {
            if (!walk->partners[at] && side_of(tree, at) == side)
                add_unpaired(walk, frame, side, at);
        }
    }
    if (walk->path.count > 0 && outcomes_differ(walk, frame)) {
        frame[-1].outcome_differs = true;
        if (!frame->outcome_differs)
            add_outcome(walk, frame);
    }
    changes_leave(walk->changes, frame->trail_length);
}

/* Enters the next child of the pair at the end of the path, or leaves that pair. */
static void take_step(struct walk *walk)
{
    struct frame *parent = &walk->path.items[walk->path.count - 1];
    uint32_t good = parent->next_child, bad = walk->partners[good];

    if (!good) {
        leave_pair(walk);
        return;
    }
    parent->next_child = tw_exec_tree_node(walk->tree, good)->next_sibling;
    if (!bad || bad == MATCH_IGNORED || side_of(walk->tree, good) != GOOD)
        return;

    struct frame frame = {
        .nodes = {good, bad},
        .next_child = tw_exec_tree_node(walk->tree, good)->first_child,
        .trail_length = walk->changes->trail.count,
        .above = parent->above,
    };
    walk->changes->pairs++;
    compare_pair(walk, &frame, parent);
    walk->changes->failed |= TW_ARRAY_ADD(&walk->path, frame) < 0;
}

int changes_find(struct changes *changes, struct normalizer *normalizer, const uint32_t *partners,
                 struct lookups *lookups, const struct limits *limits)
{
    const struct tw_exec_tree *tree = normalizer->tree;
    struct walk walk = {.changes = changes, .normalizer = normalizer, .tree = tree};
    struct frame top = {.next_child = tw_exec_tree_node(tree, 0)->first_child};

    walk.partners = partners;
    walk.lookups = lookups;
    walk.limits = limits;
    walk.sizes = calloc(tree->nodes.count, sizeof(*walk.sizes));
    changes->failed = !walk.sizes || TW_ARRAY_ADD(&walk.path, top) < 0;
    for (uint32_t i = tree->nodes.count - 1; !changes->failed && i > 0; i--)
        walk.sizes[tw_exec_tree_node(tree, i)->parent] +=
            walk.sizes[i] + (partners[i] != MATCH_IGNORED);
    while (!changes->failed && walk.path.count > 0)
        take_step(&walk);
    free(walk.sizes);
    TW_ARRAY_FINISH(&walk.path);
    TW_ARRAY_FINISH(&walk.delta.changes);
    difference_finish(&walk.difference);
    return changes->failed || walk.difference.failed ? -ENOMEM : 0;
}
