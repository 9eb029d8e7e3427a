/* The two-column rows of --help and of the list of plugins. */
#ifndef CLI_HELP_ROW_H
#define CLI_HELP_ROW_H

#include <tracewire/plugin.h>

#define OPTION_INDENT 28

/* A term, and its text wrapped beside it. */
void help_row_print(const char *term, const char *text, int indent);

/* A row for each of a plugin's options. */
void help_row_print_options(const struct tw_plugin *plugin);

/* An option as a user types it, such as "--no-failures" or "--depth N". */
void help_row_spell_option(const struct tw_option *option, char *out, size_t size);

#endif
