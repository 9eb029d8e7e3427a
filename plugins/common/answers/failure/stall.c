#include "answers/failure/stall.h"

#include <tracewire/sdk/base/words.h>

struct stall {
    uint32_t process;
    int rank;
};

static bool waits_on(const struct tw_exec_tree *tree, const struct tw_wait *wait, const char *kinds)
{
    return wait && tw_word_is_in(tw_exec_tree_text(tree, wait->on), kinds);
}

/* The lower, the likelier it is what a run hangs on. A pipe from a busy program is as it should be.
 */
static int rank_wait(const struct tw_exec_tree *tree, const struct tw_evidence *evidence,
                     const struct tw_wait *wait)
{
    static const char *const kinds[] = {"lock", "input", "pipe socket", "cpu", "sleep", "unknown"};
    int rank = 0;

    if (waits_on(tree, wait, "pipe") &&
        waits_on(tree, tw_evidence_wait(evidence, wait->holder), "cpu"))
        return TW_COUNT_OF(kinds);
    while (rank < (int)TW_COUNT_OF(kinds) && !waits_on(tree, wait, kinds[rank]))
        rank++;
    return rank;
}

/* A parent that reads its children's output, or waits for a job's token, is not the one to blame.
 */
static bool waits_apart_from_children(const struct tw_exec_tree *tree, const struct tw_wait *wait)
{
    return waits_on(tree, wait, "lock cpu") || (waits_on(tree, wait, "socket") && wait->path);
}

static int compare_stalls(const void *left, const void *right)
{
    const struct stall *a = left, *b = right;

    return a->rank != b->rank ? a->rank - b->rank : TW_ARRAY_ORDER(a->process, b->process);
}

int stalls_find(struct tw_failures *failures, const struct tw_exec_tree *tree,
                const struct tw_evidence *evidence)
{
    bool *has_live_child = calloc(tree->processes.count, sizeof(bool));
    TW_ARRAY(struct stall) stalls = {0};
    int error = has_live_child ? 0 : -ENOMEM;

    for (uint32_t i = tree->processes.count - 1; error == 0 && i > 0; i--) {
        const struct tw_wait *wait = tw_evidence_wait(evidence, i);

        if (!wait || !tree->processes.items[i].running)
            continue;
        has_live_child[tree->processes.items[i].parent] = true;
        if (!has_live_child[i] || waits_apart_from_children(tree, wait))
            error = TW_ARRAY_ADD(&stalls, (struct stall){i, rank_wait(tree, evidence, wait)});
    }
    TW_ARRAY_SORT(&stalls, compare_stalls);
    for (uint32_t i = 0; error == 0 && i < stalls.count; i++) {
        uint32_t process = stalls.items[i].process, node = tree->processes.items[process].running;
        struct tw_failure failure = {node, process, node,
                                     .wait = tw_evidence_wait(evidence, process)};

        error = i == 0 ? TW_ARRAY_ADD(&failures->list, failure)
                       : TW_ARRAY_ADD(&failures->others, failure);
    }
    TW_ARRAY_FINISH(&stalls);
    free(has_live_child);
    return error;
}
