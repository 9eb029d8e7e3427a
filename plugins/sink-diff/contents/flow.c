#include "contents/flow.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/exec/tools.h>
#include <tracewire/sdk/graph/places.h>

#define VARIES  1U /* a first cause has reached it */
#define CHANGED 2U /* the runs were given different commands or files, and that has reached it */

enum command_difference { SAME_COMMAND, OTHER_TIME_OR_ORDER, OTHER_WORDS };

struct walk {
    struct flow *flow;
    struct spread *spread;
    struct runs *runs;
    const struct changes *changes;
    const struct tw_accesses *accesses; /* the second run's */
    struct tw_idmap reads[SIDES];       /* by node and hash */
    struct tw_idmap root_variables;     /* the entries that differed from the start */
    bool *is_judged;                    /* by version */
    bool *is_below_change;              /* by node */
    uint32_t started;                   /* the last node */
    struct difference difference;
    struct tw_exec_env_delta delta;
};

static uint8_t marks_of(const struct walk *walk, uint32_t vertex)
{
    return walk->spread->vertices[vertex].marks;
}

static uint32_t parent_of(const struct walk *walk, uint32_t node)
{
    return tw_exec_tree_node(walk->runs->tree, node)->parent;
}

static bool is_tool(const struct walk *walk, uint32_t node, unsigned roles)
{
    return tw_tool_is(runs_program(walk->runs, node), roles);
}

static void connect_pipes(struct walk *walk)
{
    uint32_t first_pipe = walk->flow->first_pipe;

    for (uint32_t node = 1; node < walk->runs->tree->nodes.count; node++) {
        const struct pipe_ends *ends = &walk->flow->pipes[node];

        if (ends->input)
            spread_connect(walk->spread, first_pipe + ends->input, node);
        if (ends->output)
            spread_connect(walk->spread, node, first_pipe + ends->output);
        if (ends->is_captured)
            spread_connect(walk->spread, first_pipe + node, parent_of(walk, node));
    }
}

/* A time or a pid counts here, but a temporary name does not. */
static bool words_vary(struct walk *walk, const uint32_t nodes[SIDES], uint32_t first,
                       uint32_t second)
{
    struct normalizer *normalizer = &walk->runs->normalizer;
    const char *form =
        tw_exec_tree_text(walk->runs->tree, normalizer_form(normalizer, nodes[SECOND], second));

    return first != second && (strstr(form, NORMAL_TIME) || strstr(form, NORMAL_PID) ||
                               !normalizer_are_equal(normalizer, nodes, first, second));
}

static bool is_only_about_jobs(const struct walk *walk)
{
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < walk->difference.words[side].count; i++) {
            const char *word =
                tw_exec_tree_text(walk->runs->tree, walk->difference.words[side].items[i]);

            if (!tw_word_starts_with(word, "-j") && !tw_word_starts_with(word, "--jobs") &&
                !tw_word_starts_with(word, "--parallel") && word[strspn(word, "0123456789")])
                return false;
        }
    }
    return is_tool(walk, walk->difference.nodes[SECOND], TW_TOOL_BUILD | TW_TOOL_GENERATOR);
}

static enum command_difference compare_arguments(struct walk *walk, const uint32_t nodes[SIDES])
{
    struct tw_exec_list args[SIDES];

    if (!match_arguments(walk->runs->tree, nodes, args))
        return SAME_COMMAND;
    if (difference_of_arguments(&walk->difference, &walk->runs->normalizer, nodes, args))
        return walk->difference.kind == CHANGE_ORDER ? OTHER_TIME_OR_ORDER
               : is_only_about_jobs(walk)            ? SAME_COMMAND
                                                     : OTHER_WORDS;
    for (uint32_t i = 0; args[FIRST].count == args[SECOND].count && i < args[FIRST].count; i++) {
        if (words_vary(walk, nodes, args[FIRST].items[i], args[SECOND].items[i]))
            return OTHER_TIME_OR_ORDER;
    }
    return SAME_COMMAND;
}

/* For a root, this notes what differs, which then does not count further down. */
static bool variables_vary(struct walk *walk, const uint32_t nodes[SIDES])
{
    const struct tw_exec_tree *tree = walk->runs->tree;
    bool is_root = !parent_of(walk, nodes[SECOND]);

    walk->spread->failed |=
        tw_exec_env_compare(&walk->delta, &tree->store, tw_exec_tree_node(tree, nodes[FIRST])->env,
                            tw_exec_tree_node(tree, nodes[SECOND])->env) < 0;
    for (uint32_t i = 0; i < walk->delta.changes.count; i++) {
        struct tw_exec_env_change change = walk->delta.changes.items[i];
        uint32_t entry = change.after ? change.after : change.before;
        const char *text = tw_exec_tree_text(tree, entry);

        if (is_root)
            walk->spread->failed |= tw_idmap_put(&walk->root_variables, entry, 1) < 0;
        else if (!tw_idmap_get(&walk->root_variables, entry) && !strstr(text, "--jobserver") &&
                 !tw_word_starts_with(text, "MAKEFLAGS=") &&
                 !tw_word_starts_with(text, "MFLAGS=") &&
                 !normalizer_ignores_variable(&walk->runs->normalizer, entry) &&
                 words_vary(walk, nodes, change.before, change.after))
            return true;
    }
    return false;
}

static void start_exec(struct walk *walk, uint32_t node)
{
    const uint32_t nodes[SIDES] = {runs_partner(walk->runs, node), node};
    uint32_t parent = parent_of(walk, node);
    bool parent_varies = marks_of(walk, parent) & VARIES;
    bool is_below_change = walk->is_below_change[node] =
        walk->is_below_change[parent] || (marks_of(walk, parent) & CHANGED);

    if (walk->changes->has_other_inputs[node])
        spread_mark(walk->spread, node, CHANGED);
    if (!parent && nodes[FIRST])
        variables_vary(walk, nodes);
    if (parent && !parent_varies && !is_below_change)
        return;

    enum command_difference difference =
        nodes[FIRST] ? compare_arguments(walk, nodes) : OTHER_WORDS;
    if (difference == OTHER_WORDS && (!parent || is_below_change))
        spread_mark(walk->spread, node, CHANGED);
    if (walk->flow->pipes[node].reads_parent ||
        (parent_varies && (difference != SAME_COMMAND || variables_vary(walk, nodes))))
        spread_connect(walk->spread, parent, node);
}

static uint32_t hash_of(const struct walk *walk, enum side side, uint32_t version)
{
    return tw_accesses_hash(walk->runs->accesses[side], version);
}

/* Whether what a version held is in the next one too. */
static bool goes_on_in(const struct walk *walk, uint32_t previous, const struct tw_access *write)
{
    /* A shell may write to a file that it hands on, as in { echo "$x"; cat y; } > file. */
    if (tw_accesses_writer(walk->accesses, previous)->is_handed_on)
        return write->is_inherited && is_tool(walk, write->node, TW_TOOL_UTILITY) &&
               !tw_word_is_in(runs_program(walk->runs, write->node), "date hostname uname");
    return write->is_in_place || write->is_inherited;
}

/* Decides on a version, once it is complete. One without a hash passes on what came to it. */
static void judge(struct walk *walk, uint32_t version)
{
    const struct tw_access *write = tw_accesses_writer(walk->accesses, version);
    uint32_t partner = walk->runs->version_partners[SECOND][version];
    uint32_t hashes[SIDES] = {hash_of(walk, FIRST, partner), hash_of(walk, SECOND, version)};
    uint32_t vertex = walk->flow->first_version + version;
    uint32_t previous =
        tw_accesses_origin(walk->accesses, walk->accesses->versions.items[version].previous);

    if (!version || walk->is_judged[version])
        return;
    walk->is_judged[version] = true;
    if (hashes[FIRST] && hashes[FIRST] == hashes[SECOND])
        return;
    if (marks_of(walk, write->node))
        spread_connect(walk->spread, write->node, vertex);
    if (previous && marks_of(walk, walk->flow->first_version + previous) &&
        goes_on_in(walk, previous, write))
        spread_connect(walk->spread, walk->flow->first_version + previous, vertex);
    if ((write->is_in_place || walk->accesses->versions.items[version].is_moved) && !previous &&
        runs_file_was_edited(walk->runs, write->file))
        spread_mark(walk->spread, vertex, CHANGED);
    if (marks_of(walk, vertex) || !hashes[FIRST] || !hashes[SECOND])
        return;
    spread_mark(walk->spread, vertex, VARIES);
    walk->spread->failed |= TW_ARRAY_ADD(&walk->flow->causes, version) < 0;
}

/* Whether a file that only one exec of a pair read is one that only its run was given. */
static bool is_new_input(const struct walk *walk, enum side side, const struct tw_access *read)
{
    const struct runs *runs = walk->runs;
    const struct tw_accesses *accesses = runs->accesses[side];
    struct tw_places places = tw_places_of(runs->tree, tw_exec_tree_source(runs->tree, read->node));
    const char *path = tw_exec_tree_text(runs->tree, accesses->files.items[read->file].path);

    if (read->version)
        return !runs->version_partners[side][tw_accesses_origin(accesses, read->version)];
    return !runs->file_partners[side][read->file] && tw_place_of(&places, path) == TW_PLACE_PROJECT;
}

/* Whether the partner of the exec may have read something else in place of this. */
static bool is_other_read(const struct walk *walk, enum side side, const struct tw_access *read)
{
    const struct tw_accesses *accesses = walk->runs->accesses[side];
    uint32_t partner = runs_partner(walk->runs, read->node);
    uint32_t origin = tw_accesses_origin(accesses, read->version);

    return read->op == TW_ACCESS_READ && !read->is_handed_on && !read->is_via_link && partner &&
           !tw_idmap_get(&walk->reads[!side], tw_idmap_key(partner, read->hash)) &&
           tw_accesses_writer(accesses, origin)->node != read->node &&
           !runs_ignore_file(walk->runs, side, read->file);
}

static void take_read(struct walk *walk, const struct tw_access *read)
{
    uint32_t origin = tw_accesses_origin(walk->accesses, read->version);

    judge(walk, origin);
    if (origin && marks_of(walk, walk->flow->first_version + origin))
        spread_connect(walk->spread, walk->flow->first_version + origin, read->node);
    else if ((!origin && runs_file_was_edited(walk->runs, read->file)) ||
             (read->hash && is_new_input(walk, SECOND, read)))
        spread_mark(walk->spread, read->node, CHANGED);
}

static void note_reads(struct walk *walk)
{
    const struct tw_accesses *first = walk->runs->accesses[FIRST];

    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 1; i < walk->runs->accesses[side]->list.count; i++) {
            const struct tw_access *read = &walk->runs->accesses[side]->list.items[i];

            walk->spread->failed |=
                read->hash &&
                tw_idmap_put(&walk->reads[side], tw_idmap_key(read->node, read->hash), 1) < 0;
        }
    }
    for (uint32_t i = 1; i < first->list.count; i++) {
        const struct tw_access *read = &first->list.items[i];

        if (read->hash && is_other_read(walk, FIRST, read) && is_new_input(walk, FIRST, read))
            spread_mark(walk->spread, runs_partner(walk->runs, read->node), CHANGED);
    }
}

static void follow_accesses(struct walk *walk)
{
    const struct tw_accesses *accesses = walk->accesses;

    for (uint32_t i = 1; i < accesses->list.count; i++) {
        const struct tw_access *access = &accesses->list.items[i];

        while (walk->started < access->node) {
            if (side_of(walk->runs->tree, ++walk->started) == SECOND &&
                tw_exec_tree_node(walk->runs->tree, walk->started)->result == 0)
                start_exec(walk, walk->started);
        }
        if (is_other_read(walk, SECOND, access))
            take_read(walk, access);
        else if (access->op == TW_ACCESS_WRITE)
            judge(walk,
                  tw_accesses_origin(accesses, accesses->versions.items[access->version].previous));
    }
    for (uint32_t i = 1; i < accesses->versions.count; i++) {
        if (!accesses->versions.items[i].origin)
            judge(walk, i);
    }
    for (uint32_t i = 1; i < accesses->files.count; i++) {
        uint32_t origin = tw_accesses_origin(accesses, accesses->files.items[i].version);

        if (tw_file_is_output(&accesses->files.items[i]))
            spread_connect(walk->spread, walk->flow->first_version + origin,
                           walk->flow->first_file + i);
    }
}

static int by_number(const void *a, const void *b)
{
    return TW_ARRAY_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

int flow_follow(struct flow *flow, struct runs *runs, const struct changes *changes)
{
    const struct tw_accesses *accesses = runs->accesses[SECOND];
    uint32_t nodes = runs->tree->nodes.count;
    struct walk walk = {
        .flow = flow,
        .spread = &flow->spread,
        .runs = runs,
        .changes = changes,
        .accesses = accesses,
        .is_judged = calloc(accesses->versions.count, sizeof(bool)),
        .is_below_change = calloc(nodes, sizeof(bool)),
    };

    *flow = (struct flow){.first_pipe = nodes, .first_version = 2 * nodes};
    flow->first_file = flow->first_version + accesses->versions.count;
    flow->pipes = pipes_find(runs->tree);
    flow->spread.failed =
        spread_init(&flow->spread, flow->first_file + accesses->files.count) < 0 || !flow->pipes ||
        !walk.is_judged || !walk.is_below_change;
    if (!flow->spread.failed) {
        connect_pipes(&walk);
        note_reads(&walk);
        follow_accesses(&walk);
        TW_ARRAY_SORT(&flow->causes, by_number);
    }
    free(walk.is_judged);
    free(walk.is_below_change);
    tw_idmap_finish(&walk.reads[FIRST]);
    tw_idmap_finish(&walk.reads[SECOND]);
    tw_idmap_finish(&walk.root_variables);
    TW_ARRAY_FINISH(&walk.delta.changes);
    difference_finish(&walk.difference);
    return flow->spread.failed || walk.difference.failed ? -ENOMEM : 0;
}

void flow_finish(struct flow *flow)
{
    spread_finish(&flow->spread);
    free(flow->pipes);
    TW_ARRAY_FINISH(&flow->causes);
}
