/* All that depends on the architecture: system call numbers, and registers. */
#ifndef PTRACE_ARCH_H
#define PTRACE_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The system calls that a tracee stops for. */
enum call_kind { CALL_EXECVE, CALL_EXECVEAT, CALL_CLONE, CALL_PTRACE, CALL_OTHER };

/* One way of making system calls. A program may use several. */
struct abi {
    uint32_t audit_arch;
    uint32_t numbers[CALL_OTHER];
    unsigned pointer_size;
};

extern const struct abi arch_abis[];
extern const size_t arch_abi_count;

/* A call at its start. */
struct call {
    enum call_kind kind;
    const struct abi *abi; /* NULL for CALL_OTHER */
    uint64_t args[6];      /* cut to the ABI's width */
};

void arch_decode_call(struct call *call, uint32_t audit_arch, uint64_t number,
                      const uint64_t args[6]);

/* An address without the bits that the processor ignores. */
uint64_t arch_untag(uint64_t address);

/* These act on a thread stopped at the start of a call. They do nothing if it has been killed. */
void arch_set_first_arg(pid_t tid, const struct abi *abi, uint64_t value);
/* The call is not made, and returns that negative errno. */
void arch_fail_call(pid_t tid, int error);
/* The call is not made, and the thread's next instruction makes it again. */
void arch_rewind_call(pid_t tid);

/* Whether a thread at its exit stop got there through exit or exit_group. */
bool arch_called_exit(pid_t tid);

#endif
