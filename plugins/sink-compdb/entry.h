/* Makes the entry for one source of a command, in a form that runs again. */
#ifndef COMPDB_ENTRY_H
#define COMPDB_ENTRY_H

#include "database.h"
#include "search_paths.h"

/* The database that a trace gives, and how many compiler runs were left out of it. */
struct collection {
    const struct tw_value *compilers; /* patterns for the names of further compilers */
    bool links;                       /* link and ar commands get entries too */
    bool is_live;
    struct search_paths search_paths;

    struct database database;
    uint32_t probes;
    uint32_t vanished;       /* the build removed the source or its directory */
    uint32_t redacted;       /* an argument is hidden */
    uint32_t unreadable;     /* the arguments or directory are not known in full */
    uint32_t not_utf8;       /* JSON cannot say it */
    uint32_t unexpanded;     /* kept if it names a source, but with an @file among its arguments */
    struct tw_idmap unknown; /* by the name of a likely compiler: how often it ran */
};

/* Adds the entry for one of the command's sources or, with NULL, for its link. 0 or -ENOMEM. */
int entry_add(struct collection *collection, const struct tw_exec_tree *tree, uint32_t node,
              const struct command *command, const struct word *source);

/* Writes the whole database, once it is sorted. Returns 0 or -ENOMEM. */
int entries_write(struct collection *collection, const struct tw_exec_tree *tree,
                  struct tw_output *output);

#endif
