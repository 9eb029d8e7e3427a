/* Walks both trees together, depth first, and compares each exec with its partner. */
#include "changes/changes.h"

#include "pairs/match.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/exec/exec_env.h>

/* A pair on the path from the roots. */
struct frame {
    uint32_t nodes[SIDES];
    uint32_t next_child; /* of the first run's */
    uint32_t trail_length;
    uint32_t above;       /* the cause of the nearest change of command */
    bool outcome_differs; /* in a child, which is then the one to report */
};

struct walk {
    struct changes *changes;
    struct normalizer *normalizer;
    const struct tw_exec_tree *tree;
    const uint32_t *partners;
    struct lookups lookups;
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
                              uint32_t first, uint32_t second)
{
    if ((first && !is_comparable(tw_exec_store_state(&walk->tree->store, first))) ||
        (second && !is_comparable(tw_exec_store_state(&walk->tree->store, second))) ||
        (first && second ? normalizer_are_equal(walk->normalizer, frame->nodes, first, second)
                         : kind != CHANGE_VARIABLE))
        return 0;
    difference_begin(&walk->difference, kind, frame->nodes);
    difference_add_word(&walk->difference, FIRST, first);
    difference_add_word(&walk->difference, SECOND, second);
    return file_difference(walk, frame);
}

static void compare_environments(struct walk *walk, const struct frame *frame,
                                 const struct frame *parent)
{
    const struct tw_exec_tree *tree = walk->tree;
    uint32_t first = tw_exec_tree_node(tree, frame->nodes[FIRST])->env;
    uint32_t second = tw_exec_tree_node(tree, frame->nodes[SECOND])->env;

    /* What is only handed on differed above already. */
    if (first == tw_exec_tree_node(tree, parent->nodes[FIRST])->env &&
        second == tw_exec_tree_node(tree, parent->nodes[SECOND])->env)
        return;
    if (walk->delta_of != tw_idmap_key(first, second))
        walk->changes->failed |= tw_exec_env_compare(&walk->delta, &tree->store, first, second) < 0;
    walk->delta_of = tw_idmap_key(first, second);
    for (uint32_t i = 0; i < walk->delta.changes.count; i++) {
        struct tw_exec_env_change change = walk->delta.changes.items[i];
        uint32_t entry = change.after ? change.after : change.before;

        if (!normalizer_ignores_variable(walk->normalizer, entry))
            compare_texts(walk, frame, CHANGE_VARIABLE, change.before, change.after);
    }
}

static uint32_t compare_arguments(struct walk *walk, const struct frame *frame)
{
    struct changes *changes = walk->changes;
    struct tw_exec_list args[SIDES];

    if (!match_arguments(walk->tree, frame->nodes, args) ||
        !difference_of_arguments(&walk->difference, walk->normalizer, frame->nodes, args))
        return 0;

    uint32_t cause = file_difference(walk, frame);
    if (cause && changes->list.items[cause - 1].kind == CHANGE_VARIABLE && !changes->failed) {
        uint32_t entry = changes->words.items[changes->list.items[cause - 1].first_word];

        changes->has_other_inputs[frame->nodes[SECOND]] =
            variable_steers_builds(tw_exec_tree_text(walk->tree, entry));
    }
    return cause;
}

/* For a difference that is never the effect of a changed word, and is known by its own words. */
static struct change *add_whole(struct walk *walk, const uint32_t nodes[SIDES],
                                enum change_kind kind, const uint32_t words[SIDES], uint32_t path)
{
    uint64_t signature = path;

    difference_begin(&walk->difference, kind, nodes);
    for (int side = 0; side < SIDES; side++) {
        difference_add_word(&walk->difference, side, words[side]);
        signature = tw_hash_add(signature, words[side]);
    }
    return changes_add_whole(walk->changes, &walk->difference, signature);
}

static void compare_limits(struct walk *walk, const struct frame *frame, const struct frame *parent)
{
    struct limit_words own[SIDES], above[SIDES];

    for (int side = 0; side < SIDES; side++) {
        own[side] = limits_of(walk->limits, walk->tree, frame->nodes[side]);
        above[side] = limits_of(walk->limits, walk->tree, parent->nodes[side]);
    }
    for (int i = 0; i < LIMIT_COUNT; i++) {
        const uint32_t words[SIDES] = {own[FIRST].words[i], own[SECOND].words[i]};

        if (words[FIRST] && words[SECOND] && words[FIRST] != words[SECOND] &&
            (words[FIRST] != above[FIRST].words[i] || words[SECOND] != above[SECOND].words[i]))
            add_whole(walk, frame->nodes, CHANGE_LIMIT, words, 0);
    }
}

static void compare_files(struct walk *walk, const struct frame *frame)
{
    walk->changes->failed |= lookups_compare(&walk->lookups, frame->nodes) < 0;
    for (uint32_t i = 0; i < walk->lookups.relocations.count; i++)
        add_whole(walk, frame->nodes, CHANGE_FILE, walk->lookups.relocations.items[i].paths, 0);
    walk->changes->has_other_inputs[frame->nodes[SECOND]] |= walk->lookups.relocations.count > 0;
}

static void compare_pair(struct walk *walk, struct frame *frame, const struct frame *parent)
{
    const struct tw_exec_node *first = tw_exec_tree_node(walk->tree, frame->nodes[FIRST]);
    const struct tw_exec_node *second = tw_exec_tree_node(walk->tree, frame->nodes[SECOND]);

    compare_limits(walk, frame, parent);
    compare_environments(walk, frame, parent);
    compare_texts(walk, frame, CHANGE_DIRECTORY, first->cwd, second->cwd);

    uint32_t cause = compare_arguments(walk, frame);
    frame->above = cause ? cause : frame->above;
    /* The last place where a search of PATH failed is no program. */
    if (first->result != 0 || second->result != 0)
        return;
    cause = compare_texts(walk, frame, CHANGE_PROGRAM, first->filename, second->filename);
    cause = cause ? cause : compare_texts(walk, frame, CHANGE_PROGRAM, first->exe, second->exe);
    frame->above = cause ? cause : frame->above;
    /* Another program is bound to read other files. */
    if (cause)
        walk->changes->has_other_inputs[frame->nodes[SECOND]] = true;
    else
        compare_files(walk, frame);
}

static bool outcomes_differ(const struct walk *walk, const struct frame *frame)
{
    uint64_t first = match_outcome(walk->tree, frame->nodes[FIRST]);
    uint64_t second = match_outcome(walk->tree, frame->nodes[SECOND]);

    return frame->nodes[FIRST] && first && second && first != second;
}

static void add_outcome(struct walk *walk, const struct frame *frame)
{
    const struct tw_exec_tree *tree = walk->tree;
    uint32_t first = frame->nodes[FIRST], second = frame->nodes[SECOND];
    uint64_t end_ns = tw_exec_tree_node(tree, second)->end_ns;
    uint64_t signature = tw_hash_add(match_outcome(tree, first), match_outcome(tree, second));

    changes_add(walk->changes, (struct change){.kind = CHANGE_OUTCOME, .nodes = {first, second}},
                tw_hash_add(signature, tw_exec_tree_node(tree, second)->program));
    if (!walk->changes->first_outcome[SECOND] || end_ns < walk->first_outcome_ns) {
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
        walk->changes->ended_differently |= walk->path.count == 1;
        if (!frame->outcome_differs)
            add_outcome(walk, frame);
    }
    changes_leave(walk->changes, frame->trail_length);
}

/* Enters the next child of the pair at the end of the path, or leaves that pair. */
static void take_step(struct walk *walk)
{
    struct frame *parent = &walk->path.items[walk->path.count - 1];
    uint32_t first = parent->next_child, second = walk->partners[first];

    if (!first) {
        leave_pair(walk);
        return;
    }
    parent->next_child = tw_exec_tree_node(walk->tree, first)->next_sibling;
    if (!second || second == MATCH_IGNORED || side_of(walk->tree, first) != FIRST)
        return;

    struct frame frame = {
        .nodes = {first, second},
        .next_child = tw_exec_tree_node(walk->tree, first)->first_child,
        .trail_length = walk->changes->trail.count,
        .above = parent->above,
    };
    walk->changes->pairs++;
    compare_pair(walk, &frame, parent);
    walk->changes->failed |= TW_ARRAY_ADD(&walk->path, frame) < 0;
}

/* A file that was edited counts once for each read of it in the second run. */
static void compare_contents(struct walk *walk, const struct runs *runs)
{
    const struct tw_accesses *first = runs->accesses[FIRST], *second = runs->accesses[SECOND];

    for (uint32_t i = 1; runs->has_hashes && i < second->list.count; i++) {
        const struct tw_access *read = &second->list.items[i];

        if (!tw_access_consumes(read) || read->version || !read->node ||
            !runs_file_was_edited(runs, read->file))
            continue;

        const struct tw_file *file = &second->files.items[read->file];
        const struct tw_file *other = &first->files.items[runs->file_partners[SECOND][read->file]];
        const uint32_t nodes[SIDES] = {first->list.items[other->first_access].node, read->node};
        struct change *change =
            add_whole(walk, nodes, CHANGE_CONTENT,
                      (uint32_t[]){other->first_hash, file->first_hash}, file->path);
        if (change)
            change->path = file->path;
    }
}

int changes_find(struct changes *changes, struct runs *runs, const struct limits *limits)
{
    const struct tw_exec_tree *tree = runs->tree;
    const uint32_t *partners = runs->partners;
    struct walk walk = {changes, &runs->normalizer, tree, partners, .limits = limits};
    struct frame top = {.next_child = tw_exec_tree_node(tree, 0)->first_child};

    walk.sizes = calloc(tree->nodes.count, sizeof(*walk.sizes));
    changes->has_other_inputs = calloc(tree->nodes.count, sizeof(bool));
    changes->failed = lookups_init(&walk.lookups, runs) < 0 || !walk.sizes ||
                      !changes->has_other_inputs || TW_ARRAY_ADD(&walk.path, top) < 0;
    compare_contents(&walk, runs);
    for (uint32_t i = tree->nodes.count - 1; !changes->failed && i > 0; i--)
        walk.sizes[tw_exec_tree_node(tree, i)->parent] +=
            walk.sizes[i] + (partners[i] != MATCH_IGNORED);
    while (!changes->failed && walk.path.count > 0)
        take_step(&walk);
    lookups_finish(&walk.lookups);
    free(walk.sizes);
    TW_ARRAY_FINISH(&walk.path);
    TW_ARRAY_FINISH(&walk.delta.changes);
    difference_finish(&walk.difference);
    return changes->failed || walk.difference.failed ? -ENOMEM : 0;
}
