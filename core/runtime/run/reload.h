/*
 * SIGHUP: replaces the sinks, the transforms and the settings by what the pipeline file says now.
 * The sources run on, and their messages wait in the channel, so none is lost or comes twice.
 */
#ifndef TW_RUN_RELOAD_H
#define TW_RUN_RELOAD_H

#include "runtime/control/state.h"

/* For the consumer, between two batches. If the new pipeline cannot run, the old one goes on. */
void reload(struct run *run);

#endif
