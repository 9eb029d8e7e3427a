#include "answers/failure/make_option.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>

bool tw_make_has_option(const struct tw_exec_tree *tree, uint32_t node, char letter,
                        const char *name)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(tree, node);
    struct tw_exec_list args = tw_exec_tree_list(tree, exec->args);
    const char *flags = tw_exec_env_value(
        tw_exec_tree_text(tree, tw_exec_store_getenv(&tree->store, exec->env, "MAKEFLAGS")));

    for (uint32_t i = 1; i < args.count; i++) {
        const char *arg = tw_exec_tree_text(tree, args.items[i]);

        if (strcmp(arg, name) == 0 ||
            (arg[0] == '-' && memchr(arg + 1, letter, strspn(arg + 1, "BLRSeiknrstw"))))
            return true;
    }
    /* make hands its one-letter options down as the first word. */
    return memchr(flags, letter, strcspn(flags, " =")) && !tw_word_starts_with(flags, "--");
}
