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
 * The result of the call that a thread at its exit stop was killed in, whose first argument that
 * was. It is -ENOSYS if the call was never made. Returns false if the thread is gone.
 */
bool arch_last_result(pid_t tid, uint64_t first_arg, int *result);

/* Whether a thread at its exit stop got there through exit or exit_group. */
bool arch_called_exit(pid_t tid);

#endif
