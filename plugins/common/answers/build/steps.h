/*
 * The steps of a build, and which fed which. A step is a command that a build tool or the outermost
 * script started, with all that it ran in turn, and goes by the number of its first exec.
 */
#ifndef ANSWERS_STEPS_H
#define ANSWERS_STEPS_H

#include <tracewire/sdk/graph/accesses.h>

/* What is known of one exec. */
struct tw_step_node {
    uint64_t end_ns;       /* when it and all that it started had ended */
    uint32_t step;         /* the one that it belongs to, which may be itself */
    uint32_t title;        /* the exec to name it by: for `sh -c`, the child that does its work */
    uint32_t output;       /* for a step: the file that says most about it; 0 if it wrote none */
    uint32_t first_access; /* for a step: its first, from which `next_access` leads on */
    uint32_t depth;
    uint32_t jump;     /* an ancestor, for long ways up */
    bool is_scheduler; /* it starts each child when that one's inputs are ready, as make does */
    bool is_outer;     /* its children are steps */
    bool has_steps;    /* an exec below it is a step */
    bool writes;       /* it or an exec below it wrote a file */
};

/* One exec used what another wrote. */
struct tw_step_edge {
    uint32_t producer; /* execs; their steps differ, and neither is above the other */
    uint32_t consumer;
    uint32_t access; /* the consumer's */
};

struct tw_steps {
    struct tw_step_node *nodes;          /* by node of the exec tree */
    TW_ARRAY(struct tw_step_edge) edges; /* in the order of the accesses; a pair may repeat */
    uint32_t *next_access; /* by access: the next of the same step; 0 after its last */
    const struct tw_exec_tree *tree;
};

/* Fills in steps from a tree that is closed. Call finish even if it fails. */
int tw_steps_init(struct tw_steps *steps, const struct tw_exec_tree *tree,
                  const struct tw_accesses *accesses);
void tw_steps_finish(struct tw_steps *steps);

/*
 * Moves two execs up to the children of their nearest common ancestor, and returns true. Returns
 * false if they are the same or one is above the other.
 */
bool tw_steps_find_siblings(const struct tw_steps *steps, uint32_t *a, uint32_t *b);

/* The start or the end of an exec, with all that it ran. */
struct tw_moment {
    uint64_t time_ns;
    uint32_t node;
    bool is_start;
};

/* All zeros is empty. */
struct tw_moments {
    TW_ARRAY(struct tw_moment) list;
};

/* Adds the start and the end of an exec. Returns 0 or -ENOMEM. */
int tw_moments_add(struct tw_moments *moments, const struct tw_steps *steps, uint32_t node);
void tw_moments_sort(struct tw_moments *moments);

/* Replaces the list with those of an exec's children, in order of time. Returns 0 or -ENOMEM. */
int tw_moments_list(struct tw_moments *moments, const struct tw_steps *steps, uint32_t parent);

/* Whether make ran a child for a $(shell). That shows only before make 4.4, and with
 * TW_EXEC_KEEP_ENV. */
bool tw_steps_is_expansion(const struct tw_steps *steps, uint32_t node);

#endif
