/* Reading a plugin's descriptor, which may be of an earlier or a later release, or broken. */
#ifndef TW_DESCRIPTOR_H
#define TW_DESCRIPTOR_H

#include "support/error.h"

#include <tracewire/plugin.h>

#include <stdbool.h>

typedef const struct tw_plugin *plugin_entry(uint32_t index);

/* Checks a descriptor, and copies it and its options into this release's layout. */
int descriptor_copy(struct tw_plugin *copy, const struct tw_plugin *found, const char *origin,
                    struct error *error);

/* The same for a file's descriptor of that role and name. */
int descriptor_read(struct tw_plugin *copy, plugin_entry *entry, uint32_t role, const char *name,
                    const char *path, struct error *error);
void descriptor_finish(struct tw_plugin *copy);

/* "backend", "parser" or "sink". */
const char *role_name(uint32_t role);

/* Whether a plugin or an option may be called that. */
bool descriptor_is_name(const char *name);

#endif
