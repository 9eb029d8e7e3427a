/* The expressions of one filter, `where` and `under`, and what they remember during a run. */
#ifndef TW_SELECTION_H
#define TW_SELECTION_H

#include "select/coverage.h"
#include "select/subtree.h"

struct expressions {
    struct tw_expression **items;
    uint32_t count;
    uint32_t capacity;
};

/* All zeros keeps every event. */
struct selection {
    struct expressions where; /* all of these must hold */
    struct expressions under; /* any of these starts a subtree */
    struct tw_buffer flags;   /* the same, as tw_sink_selection gives them */

    struct subtree subtree;
    struct coverage coverage;
    bool hides; /* the last message that selection_apply took */
};

void selection_finish(struct selection *selection);

/* Adds an expression to the part called "where" or "under". */
int selection_add(struct selection *selection, const char *part, const char *text,
                  struct error *error);

/* Takes every message once, in order, and sets `hides`. Returns 0 or -ENOMEM. */
int selection_apply(struct selection *selection, const struct tw_message *message);

/* Whether a source has to collect that field for the expressions. */
bool selection_reads_field(const struct selection *selection, const char *field);

#endif
