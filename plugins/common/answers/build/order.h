/* Which children of a build tool have to wait for which, however many cores there are. */
#ifndef ANSWERS_ORDER_H
#define ANSWERS_ORDER_H

#include "answers/build/builds.h"

enum tw_wait_reason {
    TW_WAIT_FILE,     /* it uses a file of the other's job */
    TW_WAIT_LINE,     /* the other is the line before it in a recipe, or its build script */
    TW_WAIT_DECLARED, /* only the build file says so */
};

struct tw_order_wait {
    uint32_t producer; /* a sibling that started earlier */
    uint32_t next;     /* of the same exec; 0 after its last */
    enum tw_wait_reason reason;
};

struct tw_order_node {
    uint32_t first_wait;
    uint32_t first_line, last_line; /* of its job; each may be itself */
    bool blocks_tool;               /* a $(shell): the tool starts nothing while it runs */
    bool is_idle; /* it only lasted as long as a sibling, as tee does in `make | tee log` */
};

struct tw_order {
    struct tw_order_node *nodes;          /* by node of the exec tree */
    TW_ARRAY(struct tw_order_wait) waits; /* from 1 */
};

/*
 * `builds` may be NULL. If it is not, a make is asked for its graph where the trace alone leaves
 * much in doubt, and the graph of any tool that has been asked is used. Call finish even if it
 * fails.
 */
int tw_order_init(struct tw_order *order, const struct tw_steps *steps, struct builds *builds);
void tw_order_finish(struct tw_order *order);

#endif
