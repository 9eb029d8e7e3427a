/* The current task's system call, from its saved registers. All that depends on the architecture.
 */
#ifndef EBPF_BPF_SYSCALL_H
#define EBPF_BPF_SYSCALL_H

#include "reads.h"

#define SYSCALL_ARGUMENTS 6

enum syscall_kind { SYSCALL_OTHER, SYSCALL_EXECVE, SYSCALL_EXECVEAT };

struct syscall {
    __u64 filename;
    __u64 argv;
    __u64 envp;
    __s32 dirfd;
    __u32 flags;
    __u32 pointer_size;
    __u32 kind;
};

static __always_inline struct pt_regs *registers_current(void)
{
    return (struct pt_regs *)bpf_task_pt_regs(task_typed());
}

#ifdef __TARGET_ARCH_x86

#define TS_COMPAT 0x2

enum {
    NR_EXECVE = 59,
    NR_EXECVEAT = 322,
    NR_COMPAT_EXECVE = 11,
    NR_COMPAT_EXECVEAT = 358,
    NR_X32_EXECVE = X32_SYSCALL_BIT | 520,
    NR_X32_EXECVEAT = X32_SYSCALL_BIT | 545,
};

/* This is true of the call, not of the program: a 64-bit one may use int $0x80. */
static __always_inline bool syscall_is_compat(void)
{
    return task_typed()->thread_info.status & TS_COMPAT;
}

static __always_inline int syscall_number(struct pt_regs *regs)
{
    return regs->orig_ax;
}

static __always_inline bool syscall_is_x32(int number)
{
    return number & X32_SYSCALL_BIT;
}

static __always_inline enum syscall_kind syscall_native_kind(int number)
{
    if (number == NR_EXECVE || number == NR_X32_EXECVE)
        return SYSCALL_EXECVE;
    return number == NR_EXECVEAT || number == NR_X32_EXECVEAT ? SYSCALL_EXECVEAT : SYSCALL_OTHER;
}

static __always_inline void syscall_arguments(struct pt_regs *regs, bool compat, __u64 *out)
{
    out[0] = regs->di;
    out[1] = regs->si;
    out[2] = regs->dx;
    out[3] = regs->r10;
    out[4] = regs->r8;
    out[5] = regs->r9;
    if (compat) {
        out[4] = out[0];
        out[3] = out[1];
        out[0] = regs->bx;
        out[1] = regs->cx;
        out[5] = regs->bp;
    }
}

/* Valid at the syscall's exit tracepoint. */
static __always_inline int syscall_result(struct pt_regs *regs)
{
    return regs->ax;
}

#elif defined(__TARGET_ARCH_arm64)

#define TIF_32BIT 22

enum { NR_EXECVE = 221, NR_EXECVEAT = 281, NR_COMPAT_EXECVE = 11, NR_COMPAT_EXECVEAT = 387 };

static __always_inline bool syscall_is_compat(void)
{
    return task_typed()->thread_info.flags & 1UL << TIF_32BIT;
}

static __always_inline int syscall_number(struct pt_regs *regs)
{
    return regs->syscallno;
}

static __always_inline bool syscall_is_x32(int number)
{
    return false;
}

static __always_inline enum syscall_kind syscall_native_kind(int number)
{
    if (number == NR_EXECVE)
        return SYSCALL_EXECVE;
    return number == NR_EXECVEAT ? SYSCALL_EXECVEAT : SYSCALL_OTHER;
}

static __always_inline void syscall_arguments(struct pt_regs *regs, bool compat, __u64 *out)
{
    out[0] = regs->orig_x0;
    out[1] = regs->regs[1];
    out[2] = regs->regs[2];
    out[3] = regs->regs[3];
    out[4] = regs->regs[4];
    out[5] = regs->regs[5];
}

static __always_inline int syscall_result(struct pt_regs *regs)
{
    return regs->regs[0];
}

#else
#error "unsupported architecture"
#endif

/* The number's place in a table. */
static __always_inline __u32 syscall_index(int number)
{
    return syscall_is_x32(number) ? number & ~X32_SYSCALL_BIT : number;
}

/* Whether the number is an exec's in any ABI. It reads nothing, so it can run on every syscall. */
static __always_inline bool syscall_may_be_exec(int number)
{
    return syscall_native_kind(number) != SYSCALL_OTHER || number == NR_COMPAT_EXECVE ||
           number == NR_COMPAT_EXECVEAT;
}

static __always_inline enum syscall_kind syscall_kind(int number, bool compat)
{
    if (!compat)
        return syscall_native_kind(number);
    if (number == NR_COMPAT_EXECVE)
        return SYSCALL_EXECVE;
    return number == NR_COMPAT_EXECVEAT ? SYSCALL_EXECVEAT : SYSCALL_OTHER;
}

/* Returns an enum syscall_kind. The registers hold the call until the new program is loaded. */
__noinline int syscall_read(struct syscall *call)
{
    struct pt_regs *regs = registers_current();
    bool compat = syscall_is_compat();
    int number = syscall_number(regs);
    __u64 mask = compat ? 0xffffffff : ~0ULL;
    __u64 arguments[SYSCALL_ARGUMENTS];

    if (!call)
        return SYSCALL_OTHER;
    syscall_arguments(regs, compat, arguments);
    call->kind = syscall_kind(number, compat);
    call->pointer_size = compat || syscall_is_x32(number) ? 4 : 8;
    call->dirfd = arguments[0];
    call->flags = arguments[4];
    if (call->kind == SYSCALL_EXECVEAT) {
        arguments[0] = arguments[1];
        arguments[1] = arguments[2];
        arguments[2] = arguments[3];
    }
    call->filename = arguments[0] & mask;
    call->argv = arguments[1] & mask;
    call->envp = arguments[2] & mask;
    return call->kind;
}

/* With AT_EXECVE_CHECK the call asks whether a file could be run, and is no exec. */
static __always_inline bool syscall_only_checks(const struct syscall *call)
{
    return call->kind == SYSCALL_EXECVEAT && (call->flags & TOUCH_AT_EXECVE_CHECK);
}

/* Reads one of the caller's pointers. Both architectures are little-endian. */
static __always_inline long user_pointer_read(__u64 *pointer, __u64 address, __u32 size)
{
    *pointer = 0;
    if (size == 4)
        return bpf_probe_read_user(pointer, 4, (void *)address);
    return bpf_probe_read_user(pointer, 8, (void *)address);
}

#endif
