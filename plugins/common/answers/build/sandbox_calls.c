#include "answers/build/sandbox_calls.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#ifdef HAVE_LIBSECCOMP
#include <fcntl.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Landlock judges those that make or remove a name. */
#define HARMLESS                                                                                   \
    "read readv pread64 preadv write writev pwrite64 lseek close close_range dup dup2 dup3 pipe "  \
    "pipe2 socketpair recvfrom ftruncate fsync fadvise64 flock sendfile copy_file_range stat "     \
    "lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat " \
    "getdents getdents64 getxattr lgetxattr fgetxattr getcwd chdir fchdir umask creat mkdir "      \
    "mkdirat rmdir unlink unlinkat rename renameat renameat2 symlink symlinkat brk mmap munmap "   \
    "mremap mprotect madvise futex set_robust_list set_tid_address rseq arch_prctl execve exit "   \
    "exit_group wait4 waitid rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack "  \
    "restart_syscall poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait "   \
    "eventfd2 nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times "       \
    "getrusage getrlimit getpid gettid getppid getpgrp getpgid getsid getuid geteuid getgid "      \
    "getegid getresuid getresgid getgroups setresuid setresgid getpriority getrandom uname "       \
    "sysinfo sched_getaffinity sched_yield getcpu"

static int allow(scmp_filter_ctx filter, const char *names)
{
    char name[32];
    int error = 0;

    for (int length; error == 0 && (length = strcspn(names += *names == ' ', " "));
         names += length) {
        snprintf(name, sizeof(name), "%.*s", length, names);

        int call = seccomp_syscall_resolve_name(name);
        error = call < 0 ? 0 : seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    }
    return error;
}

/* O_RDONLY | O_TRUNC empties a file, which Landlock does not count as a write. */
static int allow_open(scmp_filter_ctx filter, int call, unsigned flags)
{
    const struct scmp_arg_cmp ways[] = {
        SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, O_TRUNC, 0),
        SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, O_ACCMODE, O_WRONLY),
        SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, O_ACCMODE, O_RDWR),
    };
    int error = 0;

    for (size_t i = 0; error == 0 && i < sizeof(ways) / sizeof(*ways); i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 1, ways[i]);
    return error;
}

static bool add_rules(scmp_filter_ctx filter, bool may_fork)
{
    return allow(filter, HARMLESS) >= 0 && allow(filter, may_fork ? "clone fork vfork" : "") >= 0 &&
           allow_open(filter, SCMP_SYS(open), 1) >= 0 &&
           allow_open(filter, SCMP_SYS(openat), 2) >= 0 &&
           seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOTTY), SCMP_SYS(ioctl), 0) >= 0 &&
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1,
                            SCMP_A0(SCMP_CMP_EQ, 0, 0)) >= 0 &&
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
                            SCMP_A1(SCMP_CMP_LE, F_SETLKW, 0)) >= 0 &&
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
                            SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0)) >= 0;
}

int sandbox_calls_compile(struct sandbox_calls *calls, bool may_fork)
{
    /* With this error, the C library falls back from a new call to an older one. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int fd = memfd_create("filter", MFD_CLOEXEC);
    ssize_t size = 0;

    if (filter && add_rules(filter, may_fork) && seccomp_export_bpf(filter, fd) == 0)
        size = pread(fd, calls->code, sizeof(calls->code), 0);
    seccomp_release(filter);
    close(fd);
    calls->length = size / (ssize_t)sizeof(*calls->code);
    return size > 0 ? 0 : -EOPNOTSUPP;
}
#else
int sandbox_calls_compile(struct sandbox_calls *calls, bool may_fork)
{
    (void)calls, (void)may_fork;
    return -EOPNOTSUPP;
}
#endif

int sandbox_calls_restrict(struct sandbox_calls *calls)
{
    struct sock_fprog program = {calls->length, calls->code};

    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0 ? -EOPNOTSUPP : 0;
}
