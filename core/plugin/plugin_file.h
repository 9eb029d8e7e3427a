/* Opening a plugin's shared object, if that is safe. */
#ifndef TW_PLUGIN_FILE_H
#define TW_PLUGIN_FILE_H

#include "plugin/descriptor.h"

#include <stdbool.h>

/* Root refuses a file that anyone could replace, unless it is `trusted`. Close `library` if set. */
int plugin_file_open(const char *path, bool trusted, void **library, plugin_entry **entry,
                     struct error *error);

#endif
