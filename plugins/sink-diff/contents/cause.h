/* The likely cause of a difference, going by the bytes that differ. */
#ifndef DIFF_CAUSE_H
#define DIFF_CAUSE_H

#include "pairs/runs.h"

enum cause {
    CAUSE_UNKNOWN,
    CAUSE_TIME,
    CAUSE_PATH,
    CAUSE_ORDER,
    CAUSE_PID,
    CAUSE_HOST,
    CAUSE_ENVIRONMENT,
    CAUSE_RANDOM,
    CAUSE_COUNT
};

/* A NUL follows the bytes. */
struct bytes {
    const char *data;
    size_t length;
};

struct evidence {
    enum cause cause;
    size_t offsets[SIDES]; /* where it shows, or else of the first byte that differs */
    uint32_t variable;     /* for CAUSE_ENVIRONMENT: its entry, if one is known */
};

/* `nodes` made the two texts. Returns 0 or -ENOMEM. */
int cause_find(struct runs *runs, const uint32_t nodes[SIDES], const struct bytes texts[SIDES],
               struct evidence *evidence);

/* What the output of a program depends on, if it is one like date. */
enum cause cause_of_program(const char *program);

static inline bool is_word_byte(char c)
{
    return is_letter_or_digit(c) || (c && strchr(":._-/+", c));
}

#endif
