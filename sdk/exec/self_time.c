#include <tracewire/sdk/exec/self_time.h>

struct walk {
    const struct tw_exec_tree *tree;
    tw_self_time_visitor *visit;
    void *context;
    TW_ARRAY(uint32_t) children;
};

static int compare_starts(const void *left, const void *right, void *tree)
{
    return TW_ARRAY_ORDER(tw_exec_tree_node(tree, *(const uint32_t *)left)->start_ns,
                          tw_exec_tree_node(tree, *(const uint32_t *)right)->start_ns);
}

/* Those that ran in other processes, by their start. */
static int find_children(struct walk *walk, const struct tw_exec_node *node)
{
    uint64_t latest_ns = 0;
    bool is_sorted = true;

    walk->children.count = 0;
    for (uint32_t at = node->first_child; at;
         at = tw_exec_tree_node(walk->tree, at)->next_sibling) {
        const struct tw_exec_node *child = tw_exec_tree_node(walk->tree, at);

        if (child->result != 0 || child->process == node->process)
            continue;
        if (TW_ARRAY_ADD(&walk->children, at) < 0)
            return -ENOMEM;
        is_sorted &= child->start_ns >= latest_ns;
        latest_ns = child->start_ns;
    }
    if (!is_sorted)
        qsort_r(walk->children.items, walk->children.count, sizeof(uint32_t), compare_starts,
                (void *)walk->tree);
    return 0;
}

static int visit_part(struct walk *walk, uint32_t node, uint64_t start_ns, uint64_t end_ns)
{
    return start_ns < end_ns
               ? walk->visit(walk->context, (struct tw_exec_interval){start_ns, end_ns, node})
               : 0;
}

/* An exec's self time is its own span less those of the processes in which its children run. */
static int visit_exec(struct walk *walk, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(walk->tree, index);
    uint64_t from_ns = node->start_ns;
    int error = find_children(walk, node);

    for (uint32_t i = 0; error == 0 && i < walk->children.count; i++) {
        uint64_t start_ns = tw_exec_tree_node(walk->tree, walk->children.items[i])->start_ns;
        uint64_t end_ns = tw_exec_tree_process(walk->tree, walk->children.items[i])->end_ns;

        error = visit_part(walk, index, from_ns, start_ns < node->end_ns ? start_ns : node->end_ns);
        from_ns = end_ns > from_ns ? end_ns : from_ns;
    }
    return error < 0 ? error : visit_part(walk, index, from_ns, node->end_ns);
}

int tw_self_times_walk(const struct tw_exec_tree *tree, tw_self_time_visitor *visit, void *context)
{
    struct walk walk = {tree, visit, context, {0}};
    int error = 0;

    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++)
        error = visit_exec(&walk, i);
    TW_ARRAY_FINISH(&walk.children);
    return error;
}
