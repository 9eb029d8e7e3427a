/* Opens and loads the compiled programs. */
#ifndef EBPF_OBJECT_H
#define EBPF_OBJECT_H

#include "load/kernel_features.h"
#include "load/settings.h"

#include <bpf/libbpf.h>

/* All zeros is safe to finish. */
struct object {
    struct bpf_object *bpf;
    bool has_types_fd;
    int types_fd; /* a file of the kernel's types that the programs use, until they are loaded */
};

/* Opens it with no program marked for loading, and fills in `features`. */
int object_open(struct object *object, const struct settings *settings,
                struct kernel_features *features, struct tw_host *host);

/* Loads the programs that have been marked. */
int object_load(struct object *object, struct tw_host *host);

/* A descriptor that stays the object's own, or a negative errno. */
int object_map_fd(const struct object *object, const char *name);

void object_finish(struct object *object);

#endif
