/* Turns JSON back into values: the inverse of the SDK's json_writer.h. */
#ifndef PARSER_JSON_VALUE_BUILDER_H
#define PARSER_JSON_VALUE_BUILDER_H

#include "tape.h"

#include <tracewire/message.h>

/*
 * Adds a member of an object to the open map. An object that only looks like one of the "$" forms
 * stays a map. Returns 0 or -ENOMEM.
 */
int value_build_member(struct tw_builder *builder, const struct token *member);

/* A string's text; NULL for anything else, and for a string that holds a NUL. */
const char *value_read_name(const struct token *token);

#endif
