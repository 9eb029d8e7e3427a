/* Finds the comparisons that no event could answer, most often because of a slip in a path. */
#ifndef TW_COVERAGE_H
#define TW_COVERAGE_H

#include "select/expression.h"

#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

struct unanswered {
    const struct comparison *comparison;
    char *name; /* that a kernel event had where a number was asked for; NULL if none */
};

/* All zeros is an empty one. Without memory it only gives fewer warnings. */
struct coverage {
    TW_ARRAY(struct unanswered) unanswered;
    struct tw_idmap shapes; /* how many events of each kind and name have been looked into */
    struct tw_intern paths; /* that those had */
};

void coverage_finish(struct coverage *coverage);

void coverage_watch(struct coverage *coverage, const struct tw_expression *expression);
void coverage_note_event(struct coverage *coverage, const struct tw_message *event);

/* Appends a sentence for each comparison that is still unanswered, each with a NUL after it. */
void coverage_explain(const struct coverage *coverage, struct tw_buffer *sentences);

#endif
