/* Gives each of one source's messages its id, its parent link and the ids that it settles. */
#ifndef TW_LINKER_H
#define TW_LINKER_H

#include "flow/parent_tracker.h"
#include "message/layout.h"

/* All zero is one for a source that is not alone. */
struct linker {
    struct parent_tracker tracker;
    bool keeps_ids;             /* recorded ids have been kept so far */
    uint64_t shift;             /* added to every recorded id, in a later run of a trail */
    uint64_t kept_through;      /* recorded ids up to this one mean what they did */
    struct tw_idmap renumbered; /* recorded id to new id, for the execs after that */
};

/*
 * `last_id` is the pipeline's, and `kind` the message's filter bit. The message may move. Without
 * memory it returns -ENOMEM, and the message then lacks a link or ids but has none that is wrong.
 */
int linker_apply(struct linker *linker, struct tw_message **message, unsigned kind,
                 uint64_t *last_id);

/* The messages from here on are of another run, whose ids begin anew. */
void linker_restart(struct linker *linker, uint64_t last_id, bool is_alone);

void linker_finish(struct linker *linker);

#endif
