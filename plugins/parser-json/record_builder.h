/* Turns a record back into its message. */
#ifndef PARSER_JSON_RECORD_BUILDER_H
#define PARSER_JSON_RECORD_BUILDER_H

#include "tape.h"

#include <tracewire/message.h>

/*
 * Recordings that were joined by `cat` each count their events and sources from the start. The
 * bases are added to the current one's numbers, to put them after those of the earlier ones.
 */
struct numbering {
    uint64_t id_base;
    uint64_t last_id; /* the highest so far, with the base */
    uint32_t source_base;
    uint32_t last_source;
};

/* Whether it is of a kind that tracewire writes, none of which has a real number. */
bool record_has_only_integers(const struct token *record);

/*
 * Builds the message of a record whose type is not "header". Returns 0, -ENOMEM, -E2BIG as
 * tw_build_finish does, or -EINVAL with what is wrong in `problem`.
 */
int record_build(struct tw_builder *builder, struct numbering *numbering,
                 const struct token *record, struct tw_message **message, const char **problem);

#endif
