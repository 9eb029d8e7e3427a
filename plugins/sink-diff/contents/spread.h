/* A graph along whose edges marks spread, from the moment that an edge or a mark is there. */
#ifndef DIFF_SPREAD_H
#define DIFF_SPREAD_H

#include <tracewire/sdk/base/array.h>

struct spread_edge {
    uint32_t to;
    uint32_t next; /* of the same vertex, counted from 1 */
};

struct spread_vertex {
    uint32_t first_edge;
    uint32_t visit; /* the last search that came here */
    uint8_t marks;
};

struct spread {
    struct spread_vertex *vertices;
    TW_ARRAY(struct spread_edge) edges;
    TW_ARRAY(uint32_t) reached; /* by the last search, nearest first */
    uint32_t visit;
    bool failed; /* memory ran out */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int spread_init(struct spread *spread, size_t vertex_count);
void spread_finish(struct spread *spread);

void spread_mark(struct spread *spread, uint32_t vertex, uint8_t marks);
void spread_connect(struct spread *spread, uint32_t from, uint32_t to);

/* Fills `reached` with the vertices that one leads to. False if it stopped at `limit` edges. */
bool spread_search(struct spread *spread, uint32_t from, uint64_t limit);

#endif
