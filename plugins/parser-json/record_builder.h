/* Turns a record back into its message. */
#ifndef PARSER_JSON_RECORD_BUILDER_H
#define PARSER_JSON_RECORD_BUILDER_H

#include <tracewire/message.h>

#include <jansson.h>

/*
 * Builds the message of a record whose type is not "header". Returns 0, -ENOMEM, -E2BIG as
 * tw_build_finish does, or -EINVAL with what is wrong in `problem`.
 */
int record_build(struct tw_builder *builder, json_t *record, struct tw_message **message,
                 const char **problem);

#endif
