#include <tracewire/sdk/exec/self_time.h>

static int compare_starts(const void *left, const void *right)
{
    const struct tw_exec_interval *a = left, *b = right;

    return TW_ARRAY_ORDER(a->start_ns, b->start_ns);
}

static int add_self_time(struct tw_self_times *times, uint32_t node, uint64_t start_ns,
                         uint64_t end_ns)
{
    if (start_ns >= end_ns)
        return 0;
    return TW_ARRAY_ADD(&times->intervals, (struct tw_exec_interval){start_ns, end_ns, node});
}

/* An exec's self time is its own span less those of the processes in which its children run. */
int tw_self_times_init(struct tw_self_times *times, const struct tw_exec_tree *tree)
{
    TW_ARRAY(struct tw_exec_interval) children = {0};
    int error = 0;

    *times = (struct tw_self_times){0};
    for (uint32_t i = 1; error == 0 && i < tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(tree, i);
        uint64_t from_ns = node->start_ns;

        children.count = 0;
        for (uint32_t at = node->first_child; error == 0 && at;) {
            const struct tw_exec_node *child = tw_exec_tree_node(tree, at);
            struct tw_exec_interval life = {child->start_ns, tw_exec_tree_process(tree, at)->end_ns,
                                            at};

            if (child->result == 0 && child->process != node->process)
                error = TW_ARRAY_ADD(&children, life);
            at = child->next_sibling;
        }
        TW_ARRAY_SORT(&children, compare_starts);
        for (uint32_t k = 0; error == 0 && k < children.count; k++) {
            struct tw_exec_interval child = children.items[k];

            error = add_self_time(times, i, from_ns,
                                  child.start_ns < node->end_ns ? child.start_ns : node->end_ns);
            from_ns = child.end_ns > from_ns ? child.end_ns : from_ns;
        }
        error = error < 0 ? error : add_self_time(times, i, from_ns, node->end_ns);
    }
    TW_ARRAY_FINISH(&children);
    TW_ARRAY_SORT(&times->intervals, compare_starts);
    return error;
}

void tw_self_times_finish(struct tw_self_times *times)
{
    TW_ARRAY_FINISH(&times->intervals);
}
