
#include "answers/build/steps.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

/* How many rewrites and renames by a build tool are looked through for the real producer. */
#define MAX_REWRITES 8

void tw_steps_finish(struct tw_steps *steps)
{
    free(steps->nodes);
    free(steps->next_access);
    TW_ARRAY_FINISH(&steps->edges);
}

static uint32_t parent_of(const struct tw_steps *steps, uint32_t node)
{
    return tw_exec_tree_node(steps->tree, node)->parent;
}

static uint32_t rise_to(const struct tw_steps *steps, uint32_t node, uint32_t depth)
{
    const struct tw_step_node *nodes = steps->nodes;

    while (nodes[node].depth > depth)
        node = nodes[nodes[node].jump].depth >= depth ? nodes[node].jump : parent_of(steps, node);
    return node;
}

bool tw_steps_find_siblings(const struct tw_steps *steps, uint32_t *a, uint32_t *b)
{
    const struct tw_step_node *nodes = steps->nodes;

    *a = rise_to(steps, *a, nodes[*b].depth);
    *b = rise_to(steps, *b, nodes[*a].depth);
    while (parent_of(steps, *a) != parent_of(steps, *b)) {
        bool jumps = nodes[*a].jump != nodes[*b].jump;

        *a = jumps ? nodes[*a].jump : parent_of(steps, *a);
        *b = jumps ? nodes[*b].jump : parent_of(steps, *b);
    }
    return *a != *b;
}

/* Jumps of 1, 1, 3, 1, 1, 3, 7 and so on reach any ancestor in a logarithmic number of moves. */
static void link_node(struct tw_steps *steps, uint32_t index)
{
    struct tw_step_node *nodes = steps->nodes;
    uint32_t parent = parent_of(steps, index), jump = nodes[parent].jump;
    bool is_even = nodes[parent].depth - nodes[jump].depth ==
                   nodes[jump].depth - nodes[nodes[jump].jump].depth;

    nodes[index].depth = nodes[parent].depth + 1;
    nodes[index].jump = is_even ? nodes[jump].jump : parent;
}

static const char *program_of(const struct tw_steps *steps, uint32_t node)
{
    return tw_exec_tree_text(steps->tree, tw_exec_tree_node(steps->tree, node)->program);
}

static bool is_shell(const struct tw_steps *steps, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(steps->tree, index);

    return tw_tool_is(program_of(steps, index), TW_TOOL_SHELL) ||
           tw_tool_is(tw_word_basename(tw_exec_tree_text(steps->tree, node->exe)), TW_TOOL_SHELL);
}

/*
 * A program that no list has is taken for a build tool if it ran several children at a time. So is
 * a script such as setup.py that ran several compilers.
 */
static bool runs_jobs(const struct tw_steps *steps, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(steps->tree, index);
    uint64_t busy_until_ns = 0;
    uint32_t children = 0, overlapping = 0, compilers = 0;

    if (tw_tool_is(program_of(steps, index), TW_TOOL_BUILD))
        return true;
    for (uint32_t at = node->first_child; at;) {
        const struct tw_exec_node *child = tw_exec_tree_node(steps->tree, at);

        children += child->result == 0;
        compilers += child->result == 0 && tw_tool_is(program_of(steps, at), TW_TOOL_COMPILER);
        overlapping += child->result == 0 && child->start_ns < busy_until_ns;
        if (child->result == 0 && steps->nodes[at].end_ns > busy_until_ns &&
            steps->nodes[at].end_ns - child->start_ns < (node->end_ns - node->start_ns) / 10 * 9)
            busy_until_ns = steps->nodes[at].end_ns;
        at = child->next_sibling;
    }
    return ((overlapping >= 3 && 2 * overlapping >= children) ||
            (compilers >= 2 && tw_tool_is(program_of(steps, index), TW_TOOL_INTERPRETER))) &&
           !is_shell(steps, index);
}

static void place_node(struct tw_steps *steps, uint32_t index)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(steps->tree, index);
    const struct tw_step_node *parent = &steps->nodes[exec->parent];
    struct tw_step_node *node = &steps->nodes[index];

    link_node(steps, index);
    node->is_scheduler = exec->result == 0 && runs_jobs(steps, index);
    node->step = !exec->parent || parent->is_outer || node->is_scheduler ? index : parent->step;
    node->is_outer = node->is_scheduler || !exec->parent ||
                     (parent->is_outer && !parent->is_scheduler &&
                      (exec->link == TW_LINK_BECOME || is_shell(steps, index) ||
                       tw_tool_is(program_of(steps, index), TW_TOOL_WRAPPER)) &&
                      !strstr(tw_exec_tree_name(steps->tree, index).text, "configure"));
}

static bool is_product(const struct tw_accesses *accesses, uint32_t file)
{
    return !accesses->files.items[file].is_special && !accesses->files.items[file].is_folder &&
           !tw_file_kind_is_private(tw_accesses_kind(accesses, file));
}

/* A file that stays beats a temporary one, more so if another step used it. Then the last wins. */
static int rank_output(const struct tw_steps *steps, const struct tw_accesses *accesses,
                       uint32_t index, const bool *is_used)
{
    const struct tw_file *file = &accesses->files.items[index];

    if (!index || file->kind == TW_FILE_NOTE)
        return index != 0;
    if (file->is_gone)
        return 2;
    return *tw_word_basename(tw_exec_tree_text(steps->tree, file->path)) == '.'
               ? 3
               : 4 + is_used[index];
}

static int find_outputs(struct tw_steps *steps, const struct tw_accesses *accesses)
{
    bool *is_used = calloc((size_t)accesses->files.count + 1, sizeof(*is_used));

    if (!is_used)
        return -ENOMEM;
    for (uint32_t i = 0; i < steps->edges.count; i++)
        is_used[accesses->list.items[steps->edges.items[i].access].file] = true;
    for (uint32_t i = 1; i < accesses->list.count; i++) {
        const struct tw_access *access = &accesses->list.items[i];
        struct tw_step_node *step = &steps->nodes[steps->nodes[access->node].step];

        if (!access->node || (!tw_access_produces(access) && access->op != TW_ACCESS_TOUCH) ||
            !is_product(accesses, access->file))
            continue;
        steps->nodes[access->node].writes = true;
        if (rank_output(steps, accesses, access->file, is_used) >=
            rank_output(steps, accesses, step->output, is_used))
            step->output = access->file;
    }
    free(is_used);
    return 0;
}

/* A command that says `-o FILE` knows best, unless that was only a temporary file. */
static void prefer_named_output(struct tw_steps *steps, const struct tw_accesses *accesses,
                                uint32_t step)
{
    const struct tw_exec_tree *tree = steps->tree;
    struct tw_exec_list args = tw_exec_tree_list(tree, tw_exec_tree_node(tree, step)->args);
    struct tw_step_node *node = &steps->nodes[step];
    const char *name = NULL;

    for (uint32_t i = 1; node->output && !name && i + 1 < args.count; i++) {
        if (tw_word_is(tw_exec_tree_text(tree, args.items[i]), "-o"))
            name = tw_word_basename(tw_exec_tree_text(tree, args.items[i + 1]));
    }
    for (uint32_t at = node->first_access; at && name; at = steps->next_access[at]) {
        const struct tw_access *access = &accesses->list.items[at];
        const struct tw_file *file = &accesses->files.items[access->file];

        if (tw_access_produces(access) &&
            file->is_gone <= accesses->files.items[node->output].is_gone &&
            is_product(accesses, access->file) &&
            tw_word_is(tw_word_basename(tw_exec_tree_text(tree, file->path)), name))
            node->output = access->file;
    }
}

static void find_title(struct tw_steps *steps, uint32_t index)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(steps->tree, index);
    bool is_inline = tw_tool_is(program_of(steps, index), TW_TOOL_SHELL) &&
                     strstr(tw_exec_tree_name(steps->tree, index).text, " -c");

    steps->nodes[index].title = index;
    for (uint32_t at = exec->first_child; at && is_inline;) {
        const struct tw_exec_node *child = tw_exec_tree_node(steps->tree, at);

        if (steps->nodes[at].writes && 2 * (steps->nodes[at].end_ns - child->start_ns) >
                                           steps->nodes[index].end_ns - exec->start_ns)
            steps->nodes[index].title = steps->nodes[at].title;
        at = child->next_sibling;
    }
}

/* go rewrites what its compiler made, and cargo links it elsewhere, before the next step reads it.
 */
static uint32_t find_producer(const struct tw_steps *steps, const struct tw_accesses *accesses,
                              const struct tw_access *access)
{
    uint32_t version = access->version;

    for (int i = 0; version && i < MAX_REWRITES; i++) {
        const struct tw_version *made = &accesses->versions.items[version];
        uint32_t producer = accesses->list.items[made->access].node;
        uint32_t a = producer, b = access->node;

        if (steps->nodes[producer].step == steps->nodes[access->node].step)
            return 0;
        if (tw_steps_find_siblings(steps, &a, &b))
            return producer;
        if (a != producer)
            return 0;
        version = made->is_moved ? made->origin : made->previous;
    }
    return 0;
}

static int find_edges(struct tw_steps *steps, const struct tw_accesses *accesses)
{
    for (uint32_t i = 1; i < accesses->list.count; i++) {
        const struct tw_access *access = &accesses->list.items[i];

        if (!access->node || !access->version || !tw_access_consumes(access) ||
            !is_product(accesses, access->file))
            continue;

        struct tw_step_edge edge = {find_producer(steps, accesses, access), access->node, i};
        if (edge.producer && TW_ARRAY_ADD(&steps->edges, edge) < 0)
            return -ENOMEM;
    }
    return 0;
}

int tw_steps_init(struct tw_steps *steps, const struct tw_exec_tree *tree,
                  const struct tw_accesses *accesses)
{
    struct tw_step_node *nodes = calloc(tree->nodes.count, sizeof(*nodes));

    *steps = (struct tw_steps){.nodes = nodes, .tree = tree};
    steps->next_access = calloc((size_t)accesses->list.count + 1, sizeof(*steps->next_access));
    if (!nodes || !steps->next_access)
        return -ENOMEM;
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        const struct tw_exec_node *exec = tw_exec_tree_node(tree, i);

        nodes[i].end_ns = exec->end_ns > nodes[i].end_ns ? exec->end_ns : nodes[i].end_ns;
        if (nodes[i].end_ns > nodes[exec->parent].end_ns)
            nodes[exec->parent].end_ns = nodes[i].end_ns;
    }
    for (uint32_t i = 1; i < tree->nodes.count; i++)
        place_node(steps, i);
    if (find_edges(steps, accesses) < 0 || find_outputs(steps, accesses) < 0)
        return -ENOMEM;
    for (uint32_t i = accesses->list.count; i-- > 1;) {
        struct tw_step_node *step = &nodes[nodes[accesses->list.items[i].node].step];

        steps->next_access[i] = step->first_access;
        step->first_access = i;
    }
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        struct tw_step_node *parent = &nodes[parent_of(steps, i)];

        find_title(steps, i);
        prefer_named_output(steps, accesses, i);
        parent->writes |= nodes[i].writes;
        parent->has_steps |=
            nodes[i].has_steps || (nodes[i].step == i && tw_exec_tree_node(tree, i)->result == 0);
    }
    return 0;
}

static int compare_moments(const void *left, const void *right)
{
    const struct tw_moment *a = left, *b = right;

    if (a->time_ns != b->time_ns)
        return TW_ARRAY_ORDER(a->time_ns, b->time_ns);
    return a->node != b->node ? TW_ARRAY_ORDER(a->node, b->node) : b->is_start - a->is_start;
}

int tw_moments_add(struct tw_moments *moments, const struct tw_steps *steps, uint32_t node)
{
    uint64_t start_ns = tw_exec_tree_node(steps->tree, node)->start_ns;

    if (TW_ARRAY_ADD(&moments->list, (struct tw_moment){start_ns, node, true}) < 0)
        return -ENOMEM;
    return TW_ARRAY_ADD(&moments->list, (struct tw_moment){steps->nodes[node].end_ns, node, false});
}

void tw_moments_sort(struct tw_moments *moments)
{
    TW_ARRAY_SORT(&moments->list, compare_moments);
}

int tw_moments_list(struct tw_moments *moments, const struct tw_steps *steps, uint32_t parent)
{
    moments->list.count = 0;
    for (uint32_t at = tw_exec_tree_node(steps->tree, parent)->first_child; at;
         at = tw_exec_tree_node(steps->tree, at)->next_sibling) {
        if (tw_exec_tree_node(steps->tree, at)->result == 0 &&
            tw_moments_add(moments, steps, at) < 0)
            return -ENOMEM;
    }
    tw_moments_sort(moments);
    return 0;
}

/* make raises MAKELEVEL for its recipes. */
bool tw_steps_is_expansion(const struct tw_steps *steps, uint32_t node)
{
    const struct tw_exec_store *store = &steps->tree->store;
    const struct tw_exec_node *child = tw_exec_tree_node(steps->tree, node);
    uint32_t env = tw_exec_tree_node(steps->tree, child->parent)->env;

    return tw_exec_store_list(store, child->env).count > 0 && child->link == TW_LINK_SPAWN &&
           tw_exec_store_getenv(store, child->env, "MAKELEVEL") ==
               tw_exec_store_getenv(store, env, "MAKELEVEL");
}
