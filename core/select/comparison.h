/* One comparison of an expression, PATH OP LITERAL: reading it, and applying it to a value. */
#ifndef TW_COMPARISON_H
#define TW_COMPARISON_H

#include "select/path.h"

enum comparator {
    OP_EXISTS, /* a path alone */
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_REGEX,
    OP_LESS_EQUAL,
    OP_GREATER_EQUAL,
    OP_LESS,
    OP_GREATER,
    OP_GLOB,
    OP_BITS,
};

struct comparison {
    struct tw_path path;
    enum comparator op;
    struct tw_buffer literal; /* with a NUL after it */
    bool is_number;           /* the literal can also be read as `number` */
    struct number number;
    struct tw_pattern *pattern;
};

/* Reads the comparison at the scanner's place. Finish is safe after a failure too. */
int comparison_init(struct comparison *comparison, struct scanner *scanner);
void comparison_finish(struct comparison *comparison);

/* Whether it holds for a value that its path leads to. */
bool comparison_holds(const struct comparison *comparison, const struct operand *operand);

/* Whether its result for a number may depend on that number's label. */
bool comparison_reads_label(const struct comparison *comparison);

#endif
