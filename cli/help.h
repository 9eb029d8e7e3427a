/* --help, from the flags' and the plugins' tables. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "arguments.h"

void help_print(struct tw_pipeline *pipeline, const struct arguments *arguments);

/* A row for each of a plugin's options. */
void help_print_options(const struct tw_plugin *plugin);

/* A term, and its text wrapped beside it. */
void help_print_row(const char *term, const char *text, int indent);

/* An option as a user types it, such as "--no-failures" or "--depth N". */
void help_spell_option(const struct tw_option *option, char *out, size_t size);

#endif
