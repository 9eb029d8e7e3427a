/* Picks the execs of a trace that belong in a compilation database. */
#ifndef COMPDB_COLLECT_H
#define COMPDB_COLLECT_H

#include "entry.h"

/* Adds their entries to the collection, and counts what it leaves out. Returns 0 or -ENOMEM. */
int collect_entries(struct collection *collection, const struct tw_exec_tree *tree);

#endif
