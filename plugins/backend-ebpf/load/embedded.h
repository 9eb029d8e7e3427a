/* The compiled BPF programs, which the build embeds: one object for each file bpf/NAME.bpf.c. */
#ifndef EBPF_EMBEDDED_H
#define EBPF_EMBEDDED_H

#include <stddef.h>

extern const unsigned char hooks_object[], touches_object[];
extern const size_t hooks_object_size, touches_object_size;

#endif
