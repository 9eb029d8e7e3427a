/* What the fuzz targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <tracewire/plugin.h>

/* Each target defines this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds the data until the next call. */
const char *fuzz_file(const void *data, size_t size);

/*
 * Runs a parser on a file or folder in this thread, as the core would, and links what it sends.
 * `options` is NULL, or names and values in turn with a NULL after them.
 */
void fuzz_run_parser(const struct tw_plugin *plugin, const char *path, const char *const *options);

#endif
