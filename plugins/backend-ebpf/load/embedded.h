/* The compiled programs, without and with those for touches. The script `embed` defines them. */
#ifndef EBPF_EMBEDDED_H
#define EBPF_EMBEDDED_H

#include <stddef.h>

extern const unsigned char hooks_object[], touches_object[];
extern const size_t hooks_object_size, touches_object_size;

#endif
