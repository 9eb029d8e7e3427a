/* Pairs the execs of one run with those of the other, from the roots down. */
#ifndef DIFF_MATCH_H
#define DIFF_MATCH_H

#include "normal.h"

/* In place of a partner, for an exec that is left out of the comparison. */
#define MATCH_IGNORED UINT32_MAX

/* Returns each exec's partner, or 0 if it has none, in an array to be freed; NULL without memory.
 */
uint32_t *match_execs(struct normalizer *normalizer);

/* The arguments by which to compare an exec with its partner: expanded only if both are. */
uint32_t match_arguments(const struct tw_exec_tree *tree, uint32_t node, uint32_t partner);

/* A number for how an exec ended, equal for equal endings; 0 if the trace does not say. */
uint64_t match_outcome(const struct tw_exec_tree *tree, uint32_t node);

#endif
