/* Finds plugins by role and name, loads them, and checks their descriptors. */
#ifndef TW_LOADER_H
#define TW_LOADER_H

#include "plugin/descriptor.h"
#include "support/strings.h"

#include <tracewire/plugin.h>

struct loaded_plugin;

/* All zero is an empty one. */
struct loader {
    struct strings folders; /* the user's, and then the standard ones once `complete` */
    bool complete;
    struct loaded_plugin *loaded;
    struct strings names[TW_ROLE_TRANSFORM + 1]; /* by role, once `complete` */
};

int loader_add_folder(struct loader *loader, const char *path, struct error *error);

int loader_add_builtin(struct loader *loader, const struct tw_plugin *descriptor,
                       struct error *error);

/* Gives the descriptor, widened to this release's. -ENOENT if it is not installed. */
int loader_find(struct loader *loader, uint32_t role, const char *name,
                const struct tw_plugin **plugin, struct error *error);

/* The installed plugins of a role, sorted. NULL with the error set. */
const struct strings *loader_names(struct loader *loader, uint32_t role, struct error *error);

/* Says which package has that plugin or, given NULL, any missing one of the role. False if none. */
bool loader_name_missing(const struct loader *loader, uint32_t role, const char *name,
                         struct error *error);

void loader_finish(struct loader *loader);

#endif
