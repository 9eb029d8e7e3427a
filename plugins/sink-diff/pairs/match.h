/* Pairs the execs of one run with those of the other, from the roots down. */
#ifndef DIFF_MATCH_H
#define DIFF_MATCH_H

#include "pairs/normal.h"

/* In place of a partner, for an exec that is left out of the comparison. */
#define MATCH_IGNORED UINT32_MAX

/* Returns each exec's partner, or 0 if it has none, in an array to be freed; NULL without memory.
 */
uint32_t *match_execs(struct normalizer *normalizer);

/* Gives a pair's arguments, expanded only if both are. False if they are the same or not known. */
bool match_arguments(const struct tw_exec_tree *tree, const uint32_t nodes[SIDES],
                     struct tw_exec_list args[SIDES]);

/* A number for how an exec ended, equal for equal endings; 0 if the trace does not say. */
uint64_t match_outcome(const struct tw_exec_tree *tree, uint32_t node);

#endif
