#include "trace/entry.h"

#include <stdlib.h>

void *entry_add(struct tw_idmap *map, uint64_t key, size_t size, struct writer *writer)
{
    void *entry = calloc(1, size);

    if (entry && tw_idmap_put_ptr(map, key, entry) == 0)
        return entry;
    free(entry);
    writer->failed = true;
    return NULL;
}

void entry_free_all(struct tw_idmap *map)
{
    void *entry;

    for (size_t cursor = 0; (entry = tw_idmap_next_ptr(map, &cursor, NULL));)
        free(entry);
    tw_idmap_finish(map);
}
