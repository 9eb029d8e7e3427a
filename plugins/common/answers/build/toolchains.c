#include "answers/build/toolchains.h"

#include <tracewire/sdk/base/words.h>

int tw_toolchains_find(struct tw_intern *folders, const struct tw_file_report *files)
{
    const struct tw_exec_tree *tree = &files->report.tree;

    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const char *exe = tw_exec_tree_text(tree, tw_exec_tree_node(tree, i)->exe);
        const char *name = tw_word_basename(exe);
        size_t length = name - exe - strlen("/bin/");

        if (name - exe > (ptrdiff_t)strlen("/bin/") && tw_word_starts_with(exe + length, "/bin/") &&
            strncmp(exe, files->places.project, length) != 0 &&
            !files->accesses.files.items[tw_accesses_find(&files->accesses, tree, exe)].version &&
            !tw_intern_add(folders, exe, length))
            return -ENOMEM;
    }
    return 0;
}

bool tw_folders_hold(const struct tw_intern *folders, const char *path)
{
    for (const char *end = path + strlen(path); (end = memrchr(path, '/', end - path));) {
        if (tw_intern_find(folders, path, end - path))
            return true;
    }
    return false;
}
