/*
 * The compiled programs, opened twice on one set of maps. The kernel's verifier takes most of the
 * start-up, and libbpf loads an object's programs in turn, so two objects keep two cores at work.
 */
#ifndef EBPF_OBJECTS_H
#define EBPF_OBJECTS_H

#include "load/kernel_features.h"
#include "load/settings.h"

#include <bpf/libbpf.h>

/* Those at the ends of system calls, with a few small ones, make up about half of the programs. */
enum { OBJECT_OF_CALLS, OBJECT_OF_REST, OBJECT_COUNT };

/* All zeros is safe to finish. */
struct objects {
    struct bpf_object *of[OBJECT_COUNT];
    /* Never loaded: it names the maps and types before it is known which object suits the kernel.
     */
    struct bpf_object *model;
    bool has_types_fd;
    int types_fd; /* a file of the kernel's types that the programs use, until they are loaded */
};

/* Opens them with no program marked for loading, makes the maps, and fills in `features`. */
int objects_open(struct objects *objects, const struct settings *settings,
                 struct kernel_features *features, struct tw_host *host);

/* Loads the programs that have been marked. */
int objects_load(struct objects *objects, struct tw_host *host);

/* A descriptor that stays the objects' own, or a negative errno. */
int objects_map_fd(const struct objects *objects, const char *name);

void objects_finish(struct objects *objects);

#endif
