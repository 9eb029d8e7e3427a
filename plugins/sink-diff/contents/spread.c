#include "contents/spread.h"

int spread_init(struct spread *spread, size_t vertex_count)
{
    *spread = (struct spread){.vertices = calloc(vertex_count, sizeof(*spread->vertices))};
    return spread->vertices ? 0 : -ENOMEM;
}

void spread_finish(struct spread *spread)
{
    free(spread->vertices);
    TW_ARRAY_FINISH(&spread->edges);
    TW_ARRAY_FINISH(&spread->reached);
}

static void add_marks(struct spread *spread, uint32_t vertex, uint8_t marks)
{
    if (marks & ~spread->vertices[vertex].marks)
        spread->failed |= TW_ARRAY_ADD(&spread->reached, vertex) < 0;
    spread->vertices[vertex].marks |= marks;
}

void spread_mark(struct spread *spread, uint32_t vertex, uint8_t marks)
{
    spread->reached.count = 0;
    add_marks(spread, vertex, marks);
    for (uint32_t i = 0; i < spread->reached.count; i++) {
        for (uint32_t at = spread->vertices[spread->reached.items[i]].first_edge; at;
             at = spread->edges.items[at - 1].next)
            add_marks(spread, spread->edges.items[at - 1].to, marks);
    }
}

void spread_connect(struct spread *spread, uint32_t from, uint32_t to)
{
    struct spread_vertex *vertex = &spread->vertices[from];

    if (TW_ARRAY_ADD(&spread->edges, (struct spread_edge){to, vertex->first_edge}) < 0) {
        spread->failed = true;
        return;
    }
    vertex->first_edge = spread->edges.count;
    spread_mark(spread, to, vertex->marks);
}

static void visit(struct spread *spread, uint32_t vertex)
{
    if (spread->vertices[vertex].visit != spread->visit)
        spread->failed |= TW_ARRAY_ADD(&spread->reached, vertex) < 0;
    spread->vertices[vertex].visit = spread->visit;
}

bool spread_search(struct spread *spread, uint32_t from, uint64_t limit)
{
    spread->reached.count = 0;
    spread->visit++;
    visit(spread, from);
    for (uint32_t i = 0; i < spread->reached.count; i++) {
        for (uint32_t at = spread->vertices[spread->reached.items[i]].first_edge; at;
             at = spread->edges.items[at - 1].next) {
            if (limit-- == 0)
                return false;
            visit(spread, spread->edges.items[at - 1].to);
        }
    }
    return true;
}
