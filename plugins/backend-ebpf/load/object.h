/* The compiled BPF programs, which the build embeds. */
#ifndef EBPF_OBJECT_H
#define EBPF_OBJECT_H

#include <stddef.h>

extern const unsigned char object_bytes[];
extern const size_t object_size;

#endif
