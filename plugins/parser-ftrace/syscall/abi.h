/*
 * Which table of system calls a trace's numbers belong to. No file of tracefs says so, so the
 * tables that it could be are kept as a set, from which each piece of evidence removes some.
 */
#ifndef FTRACE_SYSCALL_ABI_H
#define FTRACE_SYSCALL_ABI_H

#include "base/span.h"

/* A bit for each table. */
typedef uint32_t abi_set;

#define ABI_ANY    ((abi_set)0xfff)
#define ABI_X86_64 ((abi_set)0x1)
#define ABI_I386   ((abi_set)0x2)

/* The words of the option `arch`. */
#define ABI_CHOICES "x86_64|i386|aarch64|arm|riscv64|ppc64|ppc|s390x|s390|mips64|mips|parisc"

/* The table of a machine as `uname -m` names it; none if it is not known. */
abi_set abi_of_machine(struct span machine);

/* Those that a kernel with that size of long may run. It is 0 if unknown. */
abi_set abi_of_long_size(uint32_t long_size);
abi_set abi_of_byte_order(bool big_endian);

/* The table of a kernel that has a system of events of that name; none if that does not tell. */
abi_set abi_of_system(const char *system, uint32_t long_size);

/* The call's name if it is the same in all of the set, to be freed; else NULL. */
char *abi_call_name(abi_set set, int64_t number);

/* Those of the set in which that call can return that result. */
abi_set abi_admitting(abi_set set, int64_t number, int64_t result);

/* The name of a failed call's result, such as "ENOENT" for -2, if all of the set agree; or NULL. */
const char *abi_error_name(abi_set set, int64_t result);

#endif
