/*
 * Finds who introduced a variable or an argument. An exec shows what its parent handed to it, so
 * the program to blame is the parent of the first exec that has it.
 */
#ifndef WHY_ORIGIN_H
#define WHY_ORIGIN_H

#include <tracewire/sdk/exec/exec_tree.h>

/* Where the blamed program most likely got it from. */
enum hint {
    HINT_NONE,
    HINT_ARGUMENTS, /* the variable's assignment is in its arguments */
    HINT_VARIABLE,  /* the argument is in one of its variables */
};

/* One change, however often programs of one name made it. The execs are from the first time. */
struct origin {
    uint32_t by;      /* the program that made it; 0 if it came from outside the trace */
    uint32_t seen_in; /* the exec that first shows it */
    uint32_t before;  /* the variable's entry; 0 if it was unset, and for an argument */
    uint32_t after;   /* the entry, 0 if it was removed; or the argument */
    uint32_t times;
    uint32_t reached; /* execs that have it from this change */

    enum hint hint;
    uint32_t hint_by; /* who put it there; 0 if it came from outside the trace */
    bool in_response_file;
    bool uncertain; /* what `by` itself received is unknown, so it may only have passed it on */
};

struct origins {
    TW_ARRAY(struct origin) list; /* in order of first appearance */
    uint32_t hidden;              /* execs in which a hidden value may be what was asked for */
    bool inside_words; /* no argument has the text as a word, so any part of one counts */
};

/*
 * Fill origins that are all zeros; finish `list` when done. `query` is NAME or NAME=VALUE.
 * Returns 0 or -ENOMEM.
 */
int origins_find_variable(struct origins *origins, const struct tw_exec_tree *tree,
                          const char *query);
int origins_find_argument(struct origins *origins, const struct tw_exec_tree *tree,
                          const char *text);

#define MAX_HINTS 32

/* With HINT_VARIABLE: the entries that are the likeliest to have given the argument. */
uint32_t origin_find_variables(const struct origins *origins, const struct origin *origin,
                               const struct tw_exec_tree *tree, const char *text,
                               uint32_t entries[MAX_HINTS]);

#endif
