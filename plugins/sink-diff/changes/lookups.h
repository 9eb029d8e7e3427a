/* Finds the files that an exec and its partner found in different places. */
#ifndef DIFF_LOOKUPS_H
#define DIFF_LOOKUPS_H

#include "pairs/runs.h"

/* The paths of a file in the two runs; 0 on a side that did not find it. */
struct relocation {
    uint32_t paths[SIDES];
};

struct lookups {
    struct runs *runs;
    uint32_t *first;                         /* by node: its first access */
    uint32_t *next[SIDES];                   /* by access: the next of the same exec */
    TW_ARRAY(struct relocation) relocations; /* of the last pair */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int lookups_init(struct lookups *lookups, struct runs *runs);
void lookups_finish(struct lookups *lookups);

/* Replaces the relocations with those of a pair. Returns 0 or -ENOMEM. */
int lookups_compare(struct lookups *lookups, const uint32_t nodes[SIDES]);

#endif
