/* --help, from the flags' and the plugins' tables. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "arguments.h"

void help_print(struct tw_pipeline *pipeline, const struct arguments *arguments);

#endif
