#include "sys/arch.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#if defined(__x86_64__)

#define X32 0x40000000U

const struct abi arch_abis[] = {
    {AUDIT_ARCH_X86_64, SCMP_ARCH_X86_64, 0, 8},
    {AUDIT_ARCH_I386, SCMP_ARCH_X86, 0, 4},
    {AUDIT_ARCH_X86_64, SCMP_ARCH_X32, X32, 4},
};

uint64_t arch_untag(uint64_t address)
{
    return address;
}

static void set_register(pid_t tid, size_t offset, uint64_t value)
{
    ptrace(PTRACE_POKEUSER, tid, offset, value);
}

#define REGISTER(name) offsetof(struct user_regs_struct, name)

void arch_set_first_arg(pid_t tid, const struct abi *abi, uint64_t value)
{
    set_register(tid, abi->audit_arch == AUDIT_ARCH_I386 ? REGISTER(rbx) : REGISTER(rdi), value);
}

void arch_fail_call(pid_t tid, int error)
{
    set_register(tid, REGISTER(orig_rax), UINT64_MAX);
    set_register(tid, REGISTER(rax), (uint64_t)error);
}

void arch_rewind_call(pid_t tid)
{
    struct user_regs_struct regs;
    if (ptrace(PTRACE_GETREGS, tid, 0, &regs) < 0)
        return;
    set_register(tid, REGISTER(orig_rax), UINT64_MAX);
    set_register(tid, REGISTER(rax), regs.orig_rax);
    set_register(tid, REGISTER(rip), regs.rip - 2); /* syscall and int $0x80 are both that long */
}

bool arch_last_result(pid_t tid, uint64_t first_arg, int *result)
{
    struct user_regs_struct regs;
    (void)first_arg;
    if (ptrace(PTRACE_GETREGS, tid, 0, &regs) < 0)
        return false;
    *result = (int)regs.rax;
    return true;
}

static long call_number(pid_t tid)
{
    return ptrace(PTRACE_PEEKUSER, tid, REGISTER(orig_rax), 0);
}

unsigned long long *arch_argument(struct user_regs_struct *registers, unsigned index)
{
    unsigned long long *all[] = {&registers->rdi, &registers->rsi, &registers->rdx, &registers->r10,
                                 &registers->r8,  &registers->r9,  &registers->rbx};
    return all[index];
}

const struct open_code arch_open_codes[] = {
    {"\xb8\x01\x01\x00\x00\x0f\x05", 7, false},
    {"\xb8\x01\x01\x00\x00\x48\x89\xfe\xbf\x9c\xff\xff\xff\x0f\x05", 15, true},
    {0},
};

#define NUMBER          rax
#define RESULT          rax
#define PROGRAM_COUNTER rip

bool arch_make_jump(unsigned char *out, uint64_t from, uint64_t to)
{
    int64_t distance = (int64_t)(to - from - ARCH_JUMP_SIZE);
    out[0] = 0xe9;
    memcpy(out + 1, &distance, sizeof(int32_t));
    return distance == (int32_t)distance;
}

#elif defined(__aarch64__)

const struct abi arch_abis[] = {
    {AUDIT_ARCH_AARCH64, SCMP_ARCH_AARCH64, 0, 8},
    {AUDIT_ARCH_ARM, SCMP_ARCH_ARM, 0, 4},
};

uint64_t arch_untag(uint64_t address)
{
    return address & (UINT64_C(1) << 55) ? address : address & (UINT64_MAX >> 8);
}

enum { ARM_PC = 15, ARM_CPSR = 16, ARM_REGISTERS = 18, ARM_THUMB = 0x20 };

/* The kernel gives the layout of the thread's own instruction set, and says which by its size. */
struct registers {
    union {
        struct user_regs_struct wide;
        uint32_t narrow[ARM_REGISTERS];
    };
    struct iovec span;
};

static bool registers_get(struct registers *regs, pid_t tid)
{
    regs->span = (struct iovec){&regs->wide, sizeof regs->wide};
    return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &regs->span) == 0;
}

static bool registers_are_wide(const struct registers *regs)
{
    return regs->span.iov_len == sizeof regs->wide;
}

static void set_first_register(pid_t tid, uint64_t value)
{
    struct registers regs;
    if (!registers_get(&regs, tid))
        return;
    if (registers_are_wide(&regs))
        regs.wide.regs[0] = value;
    else
        regs.narrow[0] = (uint32_t)value;
    ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &regs.span);
}

static void skip_call(pid_t tid)
{
    int none = -1;
    ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){&none, sizeof none});
}

void arch_set_first_arg(pid_t tid, const struct abi *abi, uint64_t value)
{
    (void)abi;
    set_first_register(tid, value);
}

void arch_fail_call(pid_t tid, int error)
{
    skip_call(tid);
    set_first_register(tid, (uint64_t)error);
}

void arch_rewind_call(pid_t tid)
{
    struct registers regs;
    if (!registers_get(&regs, tid))
        return;
    if (registers_are_wide(&regs))
        regs.wide.pc -= 4;
    else
        regs.narrow[ARM_PC] -= regs.narrow[ARM_CPSR] & ARM_THUMB ? 2 : 4;
    ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &regs.span);
    skip_call(tid);
}

/*
 * The result takes the first argument's register. The kernel puts the argument back for a restart
 * before it looks at the signal, so a call that was cut short looks like one that was never made.
 */
bool arch_last_result(pid_t tid, uint64_t first_arg, int *result)
{
    struct registers regs;
    if (!registers_get(&regs, tid))
        return false;
    uint64_t value = registers_are_wide(&regs) ? regs.wide.regs[0] : regs.narrow[0];
    *result = value == first_arg ? -ERESTARTSYS : (int)value;
    return true;
}

static long call_number(pid_t tid)
{
    int number = -1;
    ptrace(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){&number, sizeof number});
    return number;
}

unsigned long long *arch_argument(struct user_regs_struct *registers, unsigned index)
{
    return &registers->regs[index];
}

const struct open_code arch_open_codes[] = {
    {"\x08\x07\x80\xd2\x01\x00\x00\xd4", 8, false},
    {0},
};

#define NUMBER          regs[8]
#define RESULT          regs[0]
#define PROGRAM_COUNTER pc

bool arch_make_jump(unsigned char *out, uint64_t from, uint64_t to)
{
    int64_t words = (int64_t)(to - from) / 4;
    uint32_t branch = 0x14000000 | ((uint32_t)words & 0x3ffffff);
    memcpy(out, &branch, sizeof branch);
    return words >= -0x2000000 && words < 0x2000000;
}

#else
#error "this architecture is not described here"
#endif

const size_t arch_abi_count = sizeof arch_abis / sizeof *arch_abis;

bool arch_get_registers(pid_t tid, struct user_regs_struct *registers)
{
    return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS,
                  &(struct iovec){registers, sizeof *registers}) == 0;
}

bool arch_set_registers(pid_t tid, const struct user_regs_struct *registers)
{
    struct user_regs_struct copy = *registers;
    return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){&copy, sizeof copy}) == 0;
}

unsigned long long *arch_number(struct user_regs_struct *registers)
{
    return &registers->NUMBER;
}

unsigned long long *arch_result(struct user_regs_struct *registers)
{
    return &registers->RESULT;
}

unsigned long long *arch_program_counter(struct user_regs_struct *registers)
{
    return &registers->PROGRAM_COUNTER;
}

bool arch_called_exit(pid_t tid)
{
    long number = call_number(tid);
    return number == SYS_exit || number == SYS_exit_group;
}
