/* tracewire plugins [NAME] */
#ifndef CLI_PLUGIN_LIST_H
#define CLI_PLUGIN_LIST_H

#include <tracewire/pipeline.h>

/* A heading, and a row for each installed plugin of the role. */
void plugin_list_print_role(struct tw_pipeline *pipeline, uint32_t role);

/* All of them or, given NAME or ROLE-NAME, those and their options. Returns the exit status. */
int plugin_list_print(struct tw_pipeline *pipeline, const char *wanted);

/* The plugin ROLE-NAME, or NAME (a sink if there is one). It prints why if it returns NULL. */
const struct tw_plugin *plugin_list_find(struct tw_pipeline *pipeline, const char *wanted);

#endif
