/* tracewire plugins --test NAME */
#ifndef CLI_PLUGIN_TEST_H
#define CLI_PLUGIN_TEST_H

#include "arguments.h"

/* Puts a plugin of any role to the test, and returns the exit status. */
int plugin_test(struct tw_pipeline *pipeline, struct arguments *arguments);

#endif
