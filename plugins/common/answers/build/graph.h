/* The targets that one run of make or ninja was told of, and what each depends on. */
#ifndef ANSWERS_GRAPH_H
#define ANSWERS_GRAPH_H

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

/* A target's number is that of its absolute path in the pool. Source files are targets too. */
struct target {
    uint32_t name; /* as the build file spells it, in `names` */
    uint32_t first_edge;
    uint32_t first_output; /* of a rule that makes several files at once; otherwise 0 */
    uint32_t visit;        /* the search that last reached it */
    bool is_phony;
    bool has_recipe;
    bool is_makefile; /* the tool reads it itself */
    bool always_runs; /* it has a double-colon rule without prerequisites */
    bool may_skip;    /* its recipe has variables, and so may come to nothing, as in Kbuild */
};

enum edge_kind {
    EDGE_NORMAL,
    EDGE_ORDER_ONLY,
    EDGE_DISCOVERED, /* from a depfile, which a clean build does not have yet */
    EDGE_ALIAS,      /* no prerequisite: a file behind a link, or one that the same job makes */
};

struct edge {
    uint32_t input;
    uint32_t next;
    uint32_t normal; /* how often it is declared so */
    bool is_order_only;
    bool is_discovered;
    bool is_alias;
};

/* One command of a recipe. Those of one recipe follow each other. */
struct line {
    uint64_t key; /* see graph_command_key */
    uint32_t target;
    uint32_t next_alike; /* a later line with the same key */
};

/* make starts nothing that `after` needs until all that `before` needs is done. */
struct barrier {
    uint32_t before;
    uint32_t after;
};

/* What is asked of an input: that a change to it rebuilds the target, or that it is made first. */
enum relation { REBUILDS, ORDERS };

/* All zeros is empty. Any call that adds may set `failed`, and then returns 0 or does nothing. */
struct graph {
    char *directory;
    struct tw_intern paths;
    struct tw_intern names;
    TW_ARRAY(struct target) targets; /* from 1 */
    TW_ARRAY(struct edge) edges;     /* from 1 */
    TW_ARRAY(struct line) lines;     /* from 1 */
    TW_ARRAY(struct barrier) barriers;
    struct tw_idmap edge_by_ends;
    struct tw_idmap line_by_key;
    struct tw_idmap line_by_target; /* and key */
    struct tw_buffer path;
    bool is_serial; /* the tool runs one job at a time, whatever -j says */
    bool failed;

    struct tw_idmap answers[2]; /* of earlier searches, by relation and then by their ends */

    /* The latest search, which goes on from where it stopped if it is asked again. */
    TW_ARRAY(uint32_t) queue;
    uint32_t searched;
    uint32_t visit;
    enum relation relation;
};

void graph_finish(struct graph *graph);

/* The target with a name, which is relative to `directory` or absolute. It is added if it is new.
 */
uint32_t graph_add_target(struct graph *graph, const char *name, size_t length);

/* The target with an absolute path; 0 if there is none. */
uint32_t graph_find(const struct graph *graph, const char *path);

void graph_add_edge(struct graph *graph, uint32_t target, uint32_t input, enum edge_kind kind);

/* make cannot tell a depfile's edges from the others. This takes one back as a discovered one. */
void graph_demote_edge(struct graph *graph, uint32_t target, uint32_t input);

/* Says that one run of a recipe makes both targets. */
void graph_add_output(struct graph *graph, uint32_t first, uint32_t other);

/* The edge between two targets; NULL if there is none. */
const struct edge *graph_find_edge(const struct graph *graph, uint32_t target, uint32_t input);

/* Whether a chain of edges with that effect leads from the target to the input. */
bool graph_reaches(struct graph *graph, uint32_t target, uint32_t input, enum relation relation);

/* Whether the tool finishes `earlier` before it starts `later`, if it makes both. */
bool graph_orders(struct graph *graph, uint32_t earlier, uint32_t later);

/* Adds text to the key of a command. Spaces, quotes and backslashes do not count. Start with 0. */
uint64_t graph_command_key(uint64_t key, const char *text);

void graph_add_line(struct graph *graph, uint32_t target, uint64_t key);

/* The line with that key in a target's recipe, or for target 0 the first in any; otherwise 0. */
uint32_t graph_find_line(const struct graph *graph, uint32_t target, uint64_t key);

static inline const char *graph_path(const struct graph *graph, uint32_t target)
{
    return tw_intern_get(&graph->paths, target, NULL);
}

static inline const char *graph_name(const struct graph *graph, uint32_t target)
{
    return tw_intern_get(&graph->names, graph->targets.items[target].name, NULL);
}

#endif
