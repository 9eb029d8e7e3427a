/* Picks the execs of a trace that belong in a compilation database. */
#ifndef COMPDB_COLLECT_H
#define COMPDB_COLLECT_H

#include "database.h"
#include <tracewire/sdk/exec/exec_tree.h>

/* How many compiler runs were left out, and why. */
struct omissions {
    uint32_t probes;
    uint32_t vanished;   /* the source is gone, though its directory is there */
    uint32_t unreadable; /* the arguments or directory are not known in full */
    uint32_t not_utf8;   /* JSON cannot say it */
    uint32_t unexpanded; /* kept if it names a source, but with an @file among its arguments */
};

/* With `links`, link and ar commands too. False without memory. */
bool collect_entries(struct database *database, const struct tw_exec_tree *tree, bool links,
                     struct omissions *omissions);

#endif
