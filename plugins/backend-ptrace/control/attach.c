#include "control/attach.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/utsname.h>
#include <unistd.h>

/* EXITKILL: under the filter, a tracee without its tracer could not exec. */
#define OPTIONS                                                                                    \
    (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |      \
     PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL)

int attach_thread(const struct tracer *tracer, pid_t tid)
{
    long options = OPTIONS | (tracer->filtered ? PTRACE_O_TRACESECCOMP : 0);
    if (ptrace(PTRACE_SEIZE, tid, 0, options) < 0)
        return -errno;
    /* Stops at system calls can only be asked for from another stop. */
    if (!tracer->filtered)
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return 0;
}

static int64_t status_number(struct procfs *procfs, pid_t pid, const char *key)
{
    int task = procfs_open_task(procfs, pid, pid);
    int64_t number = 0;
    if (procfs_read(procfs, task, "status") >= 0)
        procfs_number(procfs, key, 10, &number);
    procfs_close_task(task);
    return number;
}

static const char *explain_refusal(struct tracer *tracer)
{
    struct procfs *procfs = &tracer->procfs;
    if (status_number(procfs, tracer->root.pid, "TracerPid"))
        return "it already has a tracer, and can only have one; run tracewire outside that, or use "
               "--backend ebpf";
    long scope = 0;
    if (procfs_read(procfs, procfs->fd, "sys/kernel/yama/ptrace_scope") > 0)
        scope = strtol(procfs->text, NULL, 10);
    if (scope >= 3)
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot; use "
               "--backend ebpf";
    if (scope == 2 && !tracer->settings.reads_everything)
        return "kernel.yama.ptrace_scope is 2; run as root, or set it to 1";
    if (status_number(procfs, getpid(), "Seccomp"))
        return "a seccomp policy may forbid ptrace; in a container, add the capability SYS_PTRACE";
    return "a security module may forbid ptrace, and -u needs CAP_SYS_PTRACE; else use "
           "--backend ebpf";
}

/* PTRACE_GET_SYSCALL_INFO is the only way to learn a call's ABI. */
static bool kernel_is_too_old(void)
{
    struct utsname system;
    if (uname(&system) < 0)
        return false;
    char *end;
    long major = strtol(system.release, &end, 10);
    long minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    /* 2.6 is what setarch --uname-2.6 claims of any kernel. */
    return major > 2 && (major < 5 || (major == 5 && minor < 3));
}

int attach_root(struct tracer *tracer)
{
    if (kernel_is_too_old())
        return tw_host_fail(tracer->host, -ENOSYS, "needs Linux 5.3 or later");
    int filter_error = tw_source_command_setup(tracer->host);
    if (filter_error && tracer->settings.seccomp == SECCOMP_ON)
        return tw_host_fail(tracer->host, filter_error,
                            "cannot install the seccomp filter: %s; --seccomp off does without",
                            strerror(-filter_error));
    tracer->filtered = tracer->settings.seccomp != SECCOMP_OFF && !filter_error;

    if (!tasks_add_process(&tracer->tasks, tracer->root.pid))
        return tw_host_fail(tracer->host, -ENOMEM, "out of memory");
    int error = attach_thread(tracer, tracer->root.pid);
    if (!error)
        return 0;
    if (error == -ESRCH)
        return tw_host_fail(tracer->host, error, "the command was killed before it could start");
    return tw_host_fail(tracer->host, error, "cannot trace the command (%s): %s", strerror(-error),
                        explain_refusal(tracer));
}
