/* Turns JSON back into values: the inverse of common/json_writer.h. */
#ifndef PARSER_JSON_VALUE_BUILDER_H
#define PARSER_JSON_VALUE_BUILDER_H

#include <tracewire/message.h>

#include <jansson.h>
#include <stdbool.h>

/*
 * Adds a member of an object to the open map. An object that only looks like one of the "$" forms
 * stays a map. Returns false without memory.
 */
bool value_build_member(struct tw_builder *builder, const char *key, json_t *json);

/* Reads an integer, in the forms that jq may leave it in too, such as 1.7e+18. */
bool value_read_int(const json_t *json, int64_t *number);

/* A string's text; NULL for anything else, and for a string that holds a NUL. */
const char *value_read_name(const json_t *json);

#endif
