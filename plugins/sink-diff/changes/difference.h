/* One way in which an exec differs from its partner: the words that only one of them has. */
#ifndef DIFF_DIFFERENCE_H
#define DIFF_DIFFERENCE_H

#include "pairs/normal.h"

enum change_kind {
    CHANGE_VARIABLE,
    CHANGE_DIRECTORY,
    CHANGE_ARGUMENTS,
    CHANGE_ORDER, /* of the same arguments */
    CHANGE_PROGRAM,
    CHANGE_FILE,     /* found in another place, or in one run only */
    CHANGE_CONTENT,  /* of a file from before the run */
    CHANGE_LIMIT,    /* or the umask */
    CHANGE_UNPAIRED, /* an exec that only one run has */
    CHANGE_OUTCOME,
};

/* All zeros before the first use. It is used again and again. */
struct difference {
    enum change_kind kind;
    uint32_t nodes[SIDES];
    TW_ARRAY(uint32_t) words[SIDES];
    struct tw_idmap counts; /* by normal form, while arguments are compared */
    bool failed;            /* memory ran out */
};

void difference_finish(struct difference *difference);

/* Starts afresh, without words. Word 0 adds nothing. */
void difference_begin(struct difference *difference, enum change_kind kind,
                      const uint32_t nodes[SIDES]);
void difference_add_word(struct difference *difference, enum side side, uint32_t word);

/* Starts afresh with how two lists of arguments differ. False if they don't. */
bool difference_of_arguments(struct difference *difference, struct normalizer *normalizer,
                             const uint32_t nodes[SIDES], const struct tw_exec_list args[SIDES]);

#endif
