/* All that depends on the architecture: its ABIs, and registers. */
#ifndef PTRACE_ARCH_H
#define PTRACE_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* One way of making system calls. A program may use several. */
struct abi {
    uint32_t audit_arch;
    uint32_t token;      /* libseccomp's name for it */
    uint32_t number_bit; /* what is set in the number of each of its calls */
    unsigned pointer_size;
};

extern const struct abi arch_abis[];
extern const size_t arch_abi_count;

/* An address without the bits that the processor ignores. */
uint64_t arch_untag(uint64_t address);

/* These act on a thread stopped at the start of a call. They do nothing if it has been killed. */
void arch_set_first_arg(pid_t tid, const struct abi *abi, uint64_t value);
/* The call is not made, and returns that negative errno. */
void arch_fail_call(pid_t tid, int error);
/* The call is not made, and the thread's next instruction makes it again. */
void arch_rewind_call(pid_t tid);

/*
 * For a thread at the start of a native call: makes it sleep in a call that has no effect instead,
 * however often that is restarted. From any later stop, arch_unpark has it make the first call
 * again. Returns false if it has been killed.
 */
bool arch_park(pid_t tid, struct user_regs_struct *saved);
void arch_unpark(pid_t tid, struct user_regs_struct *saved);

/* Whether a thread at its exit stop got there through exit or exit_group. */
bool arch_called_exit(pid_t tid);

#endif
