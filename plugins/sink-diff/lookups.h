/* Finds the files that an exec and its partner found in different places. */
#ifndef DIFF_LOOKUPS_H
#define DIFF_LOOKUPS_H

#include "normal.h"

#include <tracewire/sdk/graph/accesses.h>

/* The paths of a file in the two runs; 0 on a side that looked for it and found none. */
struct relocation {
    uint32_t paths[SIDES];
};

struct lookups {
    struct normalizer *normalizer;
    const struct tw_accesses *accesses;
    uint32_t *first;                         /* by node: its first access */
    uint32_t *next;                          /* by access: the next of the same exec */
    TW_ARRAY(struct relocation) relocations; /* of the last pair */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int lookups_init(struct lookups *lookups, struct normalizer *normalizer,
                 const struct tw_accesses *accesses);
void lookups_finish(struct lookups *lookups);

/* Replaces the relocations with those of a pair. Returns 0 or -ENOMEM. */
int lookups_compare(struct lookups *lookups, const uint32_t nodes[SIDES]);

#endif
