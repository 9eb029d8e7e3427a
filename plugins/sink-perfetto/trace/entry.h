/* Maps that own what they point to. */
#ifndef PERFETTO_ENTRY_H
#define PERFETTO_ENTRY_H

#include "trace/writer.h"

#include <tracewire/sdk/base/idmap.h>

/* Allocates `size` zeros under a new key. Without memory, fails the writer and returns NULL. */
void *entry_add(struct tw_idmap *map, uint64_t key, size_t size, struct writer *writer);

/* Frees the entries, and finishes the map. */
void entry_free_all(struct tw_idmap *map);

#endif
