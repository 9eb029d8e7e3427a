/*
 * The differences between two runs, each kept once. One flag changed in a makefile shows in every
 * compiler's arguments and again in each program below those. So a difference is taken apart into
 * the atoms that it removes and adds. Equal sets of atoms are one change, and a difference whose
 * atoms a change above it has already brought in is an effect of that change.
 */
#ifndef DIFF_CHANGES_H
#define DIFF_CHANGES_H

#include "changes/difference.h"
#include "changes/lookups.h"
#include "changes/resources.h"

/* How likely a change is to be the reason why the runs went differently. */
enum rank { RANK_LIKELY, RANK_OTHER, RANK_RESULT, RANK_SESSION };

/* Places in the list of changes count from 1. */
struct change {
    enum change_kind kind;
    enum rank rank;
    uint32_t nodes[SIDES]; /* where it was first seen; 0 on the side that lacks the exec */
    uint32_t first_word;   /* in `words`: those of the first run, then those of the second one */
    uint32_t words[SIDES]; /* how many */
    uint32_t path;         /* for CHANGE_CONTENT, whose words are the hashes */
    uint32_t times;        /* how often it starts */
    uint32_t reached;   /* further execs where it shows again; or that are below an unpaired one */
    uint32_t last_node; /* the latest of all those, so that none counts twice */
    uint32_t cause;     /* the change that this is an effect of; 0 if none */
    uint32_t next_effect; /* from a cause to its first effect, and on from that */
    uint32_t last_effect;
    bool after_failure; /* unpaired because the other run's parent failed */
};

/* All zeros is empty. */
struct changes {
    TW_ARRAY(struct change) list;
    TW_ARRAY(uint32_t) words;
    TW_ARRAY(uint32_t) ranked;     /* indexes of those that are no effect, the likeliest first */
    uint32_t causes;               /* changes that follow neither from another nor from a failure */
    uint32_t first_outcome[SIDES]; /* the pair that was the first to end differently */
    uint32_t pairs;
    bool ended_differently;    /* the two commands did */
    TW_ARRAY(uint32_t) hidden; /* the words that have a secret */
    bool *has_other_inputs;    /* by node: another program, a file found elsewhere, or flags from a
                                  variable */

    struct tw_idmap by_signature;
    struct tw_idmap explained; /* by atom and side: the exec and change that brought it in */
    TW_ARRAY(uint64_t) trail;  /* the keys of `explained`, in order of arrival */
    struct tw_idmap balance;   /* by atom, while a difference is taken apart */
    TW_ARRAY(uint64_t) atoms;
    bool failed; /* memory ran out */
};

void changes_finish(struct changes *changes);

/*
 * Files a difference of words. `above` is the change to blame if its atoms point to none. Returns
 * the cause under which it was filed, which may be new.
 */
uint32_t changes_add_difference(struct changes *changes, struct normalizer *normalizer,
                                const struct difference *difference, uint32_t above);

/* Files a difference as a change of its own, without taking it apart. NULL without memory. */
struct change *changes_add_whole(struct changes *changes, const struct difference *difference,
                                 uint64_t signature);

/* Counts a change with that signature, adding it if it is new. Returns it; NULL without memory. */
struct change *changes_add(struct changes *changes, struct change change, uint64_t signature);

/* Forgets the atoms that were explained since the trail had that length. */
void changes_leave(struct changes *changes, uint32_t trail_length);

/* Walks the two trees. Returns 0 or -ENOMEM. */
int changes_find(struct changes *changes, struct runs *runs, const struct limits *limits);

/* Fills in `hidden` afterwards. Returns 0 or -ENOMEM. */
int changes_find_hidden(struct changes *changes, struct runs *runs);

/* Whether a variable is one that builds are meant to follow, such as CFLAGS. */
bool variable_steers_builds(const char *entry);

/* Fills in the ranks afterwards. Returns 0 or -ENOMEM. */
int changes_rank(struct changes *changes, const struct tw_exec_tree *tree);

#endif
