/* The two runs, with the partner in the other of each exec, file and written version. */
#ifndef DIFF_RUNS_H
#define DIFF_RUNS_H

#include "pairs/match.h"

#include <tracewire/sdk/graph/accesses.h>

struct runs {
    struct normalizer normalizer;
    const struct tw_exec_tree *tree;
    const struct tw_accesses *accesses[SIDES]; /* apart, as both runs may use the same paths */
    const char *hosts[SIDES];                  /* "" if not recorded */
    uint32_t *partners;                        /* by node; see match_execs */
    bool has_hashes;                           /* both have, and so the following are there */
    uint32_t *file_partners[SIDES];
    uint32_t *version_partners[SIDES]; /* only of versions that are no rename or link */
};

/* Fills in the rest, given `accesses`. Returns 0 or -ENOMEM; call finish either way. */
int runs_pair(struct runs *runs, struct tw_exec_tree *tree, struct ignored ignored);
void runs_finish(struct runs *runs);

/* 0 if it has none. */
static inline uint32_t runs_partner(const struct runs *runs, uint32_t node)
{
    return runs->partners[node] == MATCH_IGNORED ? 0 : runs->partners[node];
}

static inline const char *runs_program(const struct runs *runs, uint32_t node)
{
    return tw_exec_tree_text(runs->tree, tw_exec_tree_node(runs->tree, node)->program);
}

/* Whether a file carries nothing that two equal runs must share, as a cache or a log. */
bool runs_ignore_file(const struct runs *runs, enum side side, uint32_t file);

/* Whether both runs read a file from before them, and found different contents. */
bool runs_file_was_edited(const struct runs *runs, uint32_t second_file);

#endif
