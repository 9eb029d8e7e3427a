#include "syscall/abi.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>

#include <errno.h>
#include <fnmatch.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>

/* Errors up to this one have one number everywhere. MIPS and PA-RISC differ after it. */
#define LAST_COMMON_ERROR  ERANGE
#define FIRST_KERNEL_ERROR 512

/* Every table has had its calls below this number for years, and libseccomp knows them. */
#define FIRST_RECENT_CALL 335
#define FIRST_MIPS_CALL   4000
#define LAST_MIPS_CALL    6999

static const struct abi {
    const char *machines; /* a pattern for `uname -m` */
    uint32_t token;       /* libseccomp's */
    uint32_t long_size;
    enum { ORDER_LITTLE, ORDER_BIG, ORDER_EITHER } order;
    bool has_own_errors;
} abis[] = {
    {"x86_64", SCMP_ARCH_X86_64, 8, ORDER_LITTLE, false},
    {"i[3-6]86", SCMP_ARCH_X86, 4, ORDER_LITTLE, false},
    {"aarch64*", SCMP_ARCH_AARCH64, 8, ORDER_EITHER, false},
    {"arm?(v*|eb)", SCMP_ARCH_ARM, 4, ORDER_EITHER, false},
    {"riscv64", SCMP_ARCH_RISCV64, 8, ORDER_LITTLE, false},
    {"ppc64*", SCMP_ARCH_PPC64, 8, ORDER_EITHER, false},
    {"ppc", SCMP_ARCH_PPC, 4, ORDER_BIG, false},
    {"s390x", SCMP_ARCH_S390X, 8, ORDER_BIG, false},
    {"s390", SCMP_ARCH_S390, 4, ORDER_BIG, false},
    {"mips64", SCMP_ARCH_MIPS64, 8, ORDER_EITHER, true},
    {"mips", SCMP_ARCH_MIPS, 4, ORDER_EITHER, true},
    {"parisc*", SCMP_ARCH_PARISC, 4, ORDER_BIG, true},
};

_Static_assert(ABI_ANY == (1U << TW_COUNT_OF(abis)) - 1, "ABI_ANY has a bit for each table");

abi_set abi_of_machine(struct span machine)
{
    char name[32];

    snprintf(name, sizeof(name), "%.*s", (int)span_length(machine), machine.at);
    for (size_t i = 0; i < TW_COUNT_OF(abis); i++) {
        if (fnmatch(abis[i].machines, name, FNM_EXTMATCH) == 0)
            return 1U << i;
    }
    return 0;
}

abi_set abi_of_long_size(uint32_t long_size)
{
    /* These 32-bit programs are common on 64-bit kernels. */
    abi_set set = ABI_I386 | abi_of_machine(span_of_string("arm"));

    for (size_t i = 0; i < TW_COUNT_OF(abis); i++)
        set |= (abi_set)(long_size == 0 || abis[i].long_size == long_size) << i;
    return set;
}

abi_set abi_of_byte_order(bool big_endian)
{
    abi_set set = 0;

    for (size_t i = 0; i < TW_COUNT_OF(abis); i++)
        set |= (abi_set)(abis[i].order != (big_endian ? ORDER_LITTLE : ORDER_BIG)) << i;
    return set;
}

abi_set abi_of_system(const char *system, uint32_t long_size)
{
    static const struct {
        const char *systems;
        const char *machines[2]; /* with 32 and 64 bits */
    } signs[] = {
        {"irq_vectors x86_fpu msr", {"i386", "x86_64"}},
        {"powerpc", {"ppc", "ppc64"}},
        {"s390", {"s390", "s390x"}},
    };

    for (size_t i = 0; long_size > 0 && i < TW_COUNT_OF(signs); i++) {
        if (tw_word_is_in(system, signs[i].systems))
            return abi_of_machine(span_of_string(signs[i].machines[long_size == 8]));
    }
    return 0;
}

char *abi_call_name(abi_set set, int64_t number)
{
    char *agreed = NULL;

    /* libseccomp has negative numbers of its own. */
    for (size_t i = 0; number >= 0 && number <= INT32_MAX && i < TW_COUNT_OF(abis); i++) {
        if (!(set >> i & 1))
            continue;
        char *name = seccomp_syscall_resolve_num_arch(abis[i].token, (int)number);
        bool differs = !name || (agreed && strcmp(name, agreed) != 0);

        free(agreed);
        agreed = name;
        if (differs) {
            free(name);
            return NULL;
        }
    }
    return agreed;
}

static bool call_can_return(const char *name, int64_t result)
{
    static const char never_positive[] =
        "access acct bind chdir chmod chown chroot clock_getres clock_gettime clock_nanosleep "
        "clock_settime close connect execve faccessat fchdir fchmod fchmodat fchown fchownat "
        "fdatasync flock fstat fstat64 fstatat64 fstatfs fsync ftruncate futimesat getitimer "
        "getpeername getresgid getresuid getrlimit getrusage getsockname getsockopt gettimeofday "
        "io_cancel io_destroy io_setup kill lchown link linkat listen lsetxattr fsetxattr lstat "
        "lstat64 madvise mkdir mkdirat mknod mknodat mlock mlockall mount mprotect msync munlock "
        "munlockall munmap nanosleep newfstatat pipe2 pivot_root prlimit64 removexattr rename "
        "renameat rmdir rt_sigaction rt_sigprocmask sched_yield set_robust_list setgid setgroups "
        "sethostname setitimer setpgid setpriority setregid setresgid setresuid setreuid setrlimit "
        "setsockopt settimeofday setuid setxattr shutdown sigaltstack socketpair stat stat64 "
        "statfs "
        "symlink symlinkat sync sysinfo tgkill timer_create timer_delete timer_settime tkill "
        "truncate umount2 uname unlink unlinkat utime utimensat utimes";
    /* These do not return, only fail, or are numbers that Linux reserves and does not implement. */
    static const char never_succeed[] =
        "exit exit_group pause rt_sigsuspend afs_syscall break epoll_ctl_old epoll_wait_old ftime "
        "getpmsg gtty idle lock mpx prof profil putpmsg security stty tuxcall ulimit vserver";

    if (tw_word_is_in(name, never_succeed))
        return false;
    return result == 0 ? !tw_word_is_in(name, "brk getpid gettid set_tid_address")
                       : !tw_word_is_in(name, never_positive);
}

abi_set abi_admitting(abi_set set, int64_t number, int64_t result)
{
    /* Any call can fail, since a seccomp filter may answer for it. */
    for (size_t i = 0; result >= 0 && number >= 0 && i < TW_COUNT_OF(abis); i++) {
        if (!(set >> i & 1))
            continue;
        char *name = abi_call_name(1U << i, number);
        bool is_mips = span_starts(span_of_string(abis[i].machines), "mips");

        if (name ? !call_can_return(name, result)
                 : number < FIRST_RECENT_CALL ||
                       (!is_mips && number >= FIRST_MIPS_CALL && number <= LAST_MIPS_CALL))
            set &= ~(1U << i);
        free(name);
    }
    return set;
}

const char *abi_error_name(abi_set set, int64_t result)
{
    /* Programs never see these, but a trace does. */
    static const char *const kernel_errors[] = {
        "ERESTARTSYS",           "ERESTARTNOINTR", "ERESTARTNOHAND",  "ENOIOCTLCMD",
        "ERESTART_RESTARTBLOCK", "EPROBE_DEFER",   [12] = "ENOTSUPP",
    };

    if (result >= 0 || result <= -FIRST_KERNEL_ERROR - (int64_t)TW_COUNT_OF(kernel_errors))
        return NULL;
    if (result <= -FIRST_KERNEL_ERROR)
        return kernel_errors[-result - FIRST_KERNEL_ERROR];
    /* The names are this machine's, so it must number them as most do. */
    bool is_usual = set != 0 && ENOSYS == 38;

    for (size_t i = 0; i < TW_COUNT_OF(abis); i++)
        is_usual &= !(set >> i & 1) || !abis[i].has_own_errors;
    return is_usual || -result <= LAST_COMMON_ERROR ? strerrorname_np((int)-result) : NULL;
}
