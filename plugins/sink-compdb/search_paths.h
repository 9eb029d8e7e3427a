/* Turns CPATH and the like into options, since an entry has no place for an environment. */
#ifndef COMPDB_SEARCH_PATHS_H
#define COMPDB_SEARCH_PATHS_H

#include "command.h"

/* All zeros is empty; finish `entries`. Only these few variables are kept of each environment. */
struct search_paths {
    struct tw_idmap entries; /* by exec and variable: "NAME=value", as a text in the store */
};

/* Keeps the variables of the tree's latest exec. Returns 0 or -ENOMEM. */
int search_paths_keep(struct search_paths *paths, struct tw_exec_tree *tree,
                      const struct tw_message *exec);

/* Whether none of an exec's variables is redacted or cut short. */
bool search_paths_are_whole(const struct search_paths *paths, const struct tw_exec_store *store,
                            uint32_t node);

/* Adds the options to an open JSON array. `source` is NULL for a link. */
void search_paths_write(const struct search_paths *paths, const struct tw_exec_store *store,
                        uint32_t node, const struct command *command, const struct word *source,
                        struct tw_buffer *json);

#endif
