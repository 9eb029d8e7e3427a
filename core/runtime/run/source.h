/* A source's thread, and what the core offers it. */
#ifndef TW_RUN_SOURCE_H
#define TW_RUN_SOURCE_H

#include "runtime/control/state.h"

/* Calls the plugin's start. */
int source_start(struct source *source);

/* Calls `run_plugin` in a new thread. */
int source_launch(struct source *source, int (*run_plugin)(struct source *source));

void source_finish(struct source *source);

#endif
