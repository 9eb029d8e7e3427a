/* The targets that one run of make or ninja was told of, and what each depends on. */
#ifndef DEPS_GRAPH_H
#define DEPS_GRAPH_H

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

/* A target's number is that of its absolute path in the pool. Source files are targets too. */
struct target {
    uint32_t name; /* as the build file spells it, in `names` */
    uint32_t first_edge;
    uint32_t visit; /* the search that last reached it */
    bool is_phony;
    bool has_recipe;
    bool is_makefile;
};

enum edge_kind {
    EDGE_NORMAL,
    EDGE_ORDER_ONLY,
    EDGE_DISCOVERED, /* from a depfile, which a clean build does not have yet */
};

struct edge {
    uint32_t input;
    uint32_t next;
    uint32_t normal; /* how often it is declared so */
    bool is_order_only;
    bool is_discovered;
};

/* What is asked of an input: that a change to it rebuilds the target, or that it is made first. */
enum relation { REBUILDS, ORDERS, RELATIONS };

/* All zeros is empty. Any call that adds may set `failed`, and then returns 0 or does nothing. */
struct graph {
    char *directory;
    struct tw_intern paths;
    struct tw_intern names;
    TW_ARRAY(struct target) targets; /* from 1 */
    TW_ARRAY(struct edge) edges;     /* from 1 */
    struct tw_idmap edge_by_ends;
    struct tw_idmap target_by_command;
    struct tw_buffer path;
    bool is_serial; /* the makefile has .NOTPARALLEL */
    bool failed;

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

/* Makes each target that is reached through symbolic links depend on the file behind them. */
void graph_follow_links(struct graph *graph);

/* Whether a chain of edges with that effect leads from the target to the input. */
bool graph_reaches(struct graph *graph, uint32_t target, uint32_t input, enum relation relation);

/* Adds text to the key of a command. Spaces, quotes and backslashes do not count. Start with 0. */
uint64_t graph_command_key(uint64_t key, const char *text);

void graph_add_command(struct graph *graph, uint32_t target, uint64_t key);

/* The target whose recipe has that command; 0 if none has, or several have. */
uint32_t graph_find_command(const struct graph *graph, uint64_t key);

static inline const char *graph_path(const struct graph *graph, uint32_t target)
{
    return tw_intern_get(&graph->paths, target, NULL);
}

static inline const char *graph_name(const struct graph *graph, uint32_t target)
{
    return tw_intern_get(&graph->names, graph->targets.items[target].name, NULL);
}

#endif
