/*
 * The few of the kernel's types that the programs read. To relocate them, libbpf goes through all
 * the types that it is given once for each type that it needs. With the whole kernel's, that takes
 * half of the start-up.
 */
#ifndef EBPF_KERNEL_TYPES_H
#define EBPF_KERNEL_TYPES_H

#include <bpf/btf.h>

/*
 * Writes, as BTF, the kernel's structs, unions and enums that `local` names, and all that those
 * hold by value. Every pointer becomes one to void. Returns 0 or a negative errno.
 */
int kernel_types_write(const struct btf *kernel, const struct btf *local, int fd);

#endif
