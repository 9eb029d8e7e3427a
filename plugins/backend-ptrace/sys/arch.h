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

/* The kernel's own result for a call that a signal has cut short. */
#define ERESTARTSYS 512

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
 * was. It is -ENOSYS if the call is known not to have been made. Returns false if the thread is
 * gone.
 */
bool arch_last_result(pid_t tid, uint64_t first_arg, int *result);

/* Whether a thread at its exit stop got there through exit or exit_group. */
bool arch_called_exit(pid_t tid);

/* The rest is for threads of the native ABI. */

/* Both return false if the thread has been killed. */
bool arch_get_registers(pid_t tid, struct user_regs_struct *registers);
bool arch_set_registers(pid_t tid, const struct user_regs_struct *registers);

/* The registers of a call. After its six arguments comes one more, which the stub uses. */
unsigned long long *arch_argument(struct user_regs_struct *registers, unsigned index);
unsigned long long *arch_number(struct user_regs_struct *registers);
unsigned long long *arch_result(struct user_regs_struct *registers);
unsigned long long *arch_program_counter(struct user_regs_struct *registers);

#if defined(__x86_64__)
#define ARCH_JUMP_SIZE 5
#define ARCH_CALL_SIZE 2
#else
#define ARCH_JUMP_SIZE 4
#define ARCH_CALL_SIZE 4
#endif

/*
 * Code with which the C library calls openat. It ends in an instruction as long as a jump, which
 * loads the call's number or AT_FDCWD, and the system call instruction.
 */
struct open_code {
    const char *bytes;
    size_t length;
    bool loads_folder;
};

/* They end in a row of zeros. */
extern const struct open_code arch_open_codes[];

static inline const char *open_code_load(const struct open_code *code)
{
    return code->bytes + code->length - ARCH_CALL_SIZE - ARCH_JUMP_SIZE;
}

/* Makes the instruction at `from` that jumps to `to`. Returns false if that is too far. */
bool arch_make_jump(unsigned char *out, uint64_t from, uint64_t to);

#endif
