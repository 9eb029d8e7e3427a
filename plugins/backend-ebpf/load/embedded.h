/* The compiled BPF programs, which the build embeds: one object for each file bpf/NAME.bpf.c. */
#ifndef EBPF_EMBEDDED_H
#define EBPF_EMBEDDED_H

#include <bpf/libbpf.h>

extern const unsigned char direct_object[], hooks_object[], touches_object[];
extern const size_t direct_object_size, hooks_object_size, touches_object_size;

/*
 * Opens the object that suits the trace and the kernel, or returns NULL with errno set. `cast_id`
 * is as in struct kernel_features.
 */
struct bpf_object *embedded_open(bool has_touches, int cast_id,
                                 const struct bpf_object_open_opts *options);

#endif
