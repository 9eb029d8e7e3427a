/* Lists the hidden values of paired execs. Nothing says whether those are equal. */
#include "changes/changes.h"

#define LIST_KEY(list) tw_idmap_key(1, list)

static int add_list(struct changes *changes, struct runs *runs, struct tw_idmap *seen,
                    uint32_t list, bool is_env)
{
    if (tw_idmap_get(seen, LIST_KEY(list)))
        return 0;

    struct tw_exec_list words = tw_exec_tree_list(runs->tree, list);
    for (uint32_t i = 0; words.state != TW_OK && i < words.count; i++) {
        uint32_t word = words.items[i];

        if (tw_exec_store_state(&runs->tree->store, word) != TW_REDACTED ||
            tw_idmap_get(seen, word) ||
            (is_env ? normalizer_ignores_variable(&runs->normalizer, word)
                    : normalizer_ignores_argument(&runs->normalizer, word)))
            continue;
        if (tw_idmap_put(seen, word, 1) < 0 || TW_ARRAY_ADD(&changes->hidden, word) < 0)
            return -ENOMEM;
    }
    return tw_idmap_put(seen, LIST_KEY(list), 1);
}

int changes_find_hidden(struct changes *changes, struct runs *runs)
{
    struct tw_idmap seen = {0};
    int error = 0;

    /* One that only one run has is a change, and is reported as that. */
    for (uint32_t i = 0; error == 0 && i < changes->list.count; i++) {
        const struct change *change = &changes->list.items[i];

        if (change->kind == CHANGE_VARIABLE && change->words[FIRST] != change->words[SECOND])
            error = tw_idmap_put(&seen, changes->words.items[change->first_word], 1);
    }
    for (uint32_t i = 1; error == 0 && i < runs->tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(runs->tree, i);

        if (runs_partner(runs, i) && (error = add_list(changes, runs, &seen, node->env, true)) == 0)
            error = add_list(changes, runs, &seen, node->args, false);
    }
    tw_idmap_finish(&seen);
    return error;
}
