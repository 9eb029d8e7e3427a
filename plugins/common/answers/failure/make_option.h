/* The options that a run of make had, its own or from the make above it. */
#ifndef ANSWERS_MAKE_OPTION_H
#define ANSWERS_MAKE_OPTION_H

#include <tracewire/sdk/exec/exec_tree.h>

/* For an option without a value, such as 'k' and "--keep-going". */
bool tw_make_has_option(const struct tw_exec_tree *tree, uint32_t node, char letter,
                        const char *name);

#endif
