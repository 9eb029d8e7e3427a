/* Turning the text that a user gave an option into its value. */
#ifndef TW_OPTION_H
#define TW_OPTION_H

#include "support/error.h"
#include "support/strings.h"

#include <tracewire/plugin.h>

/* Whether the text is a value of the option, or one item of a list or map. */
int option_check(const struct tw_option *option, const char *text, struct error *error);

/* Adds the value of checked texts, or else the default, under the option's name. */
void option_build(const struct tw_option *option, const struct strings *texts,
                  struct tw_builder *builder);

bool option_takes_many(const struct tw_option *option);

bool parse_bool(const char *text, bool *value);
bool parse_size(const char *text, int64_t *value);

#endif
