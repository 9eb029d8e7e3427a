/* Makes maps before any object is loaded, so that several objects can use the same ones. */
#ifndef EBPF_MAPS_H
#define EBPF_MAPS_H

#include <bpf/libbpf.h>

/* Each returns 0 or a negative errno. */
int maps_create(const struct bpf_object *object);
int maps_share(const struct bpf_object *from, const struct bpf_object *to);

#endif
