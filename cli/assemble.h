/* Turning a command line into a pipeline. Each returns 0, or prints why not and returns 125. */
#ifndef CLI_ASSEMBLE_H
#define CLI_ASSEMBLE_H

#include "arguments.h"

#define DEFAULT_SINK "log"

/* tracewire SINK ... */
int assemble_from_flags(struct tw_pipeline *pipeline, const struct arguments *arguments);

/* tracewire plugins --test NAME ... A parser reads `input`, and a sink gets two sample sources. */
int assemble_for_test(struct tw_pipeline *pipeline, const struct arguments *arguments,
                      const struct tw_plugin *tested, const char *input);

/* tracewire run FILE ..., where flags override the file's settings. */
int assemble_from_file(struct tw_pipeline *pipeline, const struct arguments *arguments);

#endif
