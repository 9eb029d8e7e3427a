/* Expressions: comparisons that are joined by &&, || and !. */
#ifndef TW_EXPRESSION_H
#define TW_EXPRESSION_H

#include "select/comparison.h"
#include "support/error.h"

/* Where a step leads, if not to a later one. */
#define STEP_TRUE  (-1)
#define STEP_FALSE (-2)

/* An expression compiles to its comparisons in order, each with where to go after it. */
struct expression_step {
    struct comparison comparison;
    int next[2]; /* by its result */
};

struct tw_expression {
    char *text;
    TW_ARRAY(struct expression_step) steps;
};

/*
 * Compiles an expression for the setting with that name. After a mistake it returns NULL, and the
 * error has two more lines: the text, and a caret under the place.
 */
struct tw_expression *expression_create(const char *text, const char *setting, struct error *error);

#endif
