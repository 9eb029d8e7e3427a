/* Maps that own what they point to. */
#ifndef PERFETTO_ENTRY_H
#define PERFETTO_ENTRY_H

#include "common/idmap.h"
#include "writer.h"

/* Allocates `size` zeros under a new key. Without memory, fails the writer and returns NULL. */
void *entry_add(struct idmap *map, uint64_t key, size_t size, struct writer *writer);

#endif
