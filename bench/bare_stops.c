/*
 * bare_stops COMMAND...: stops the command where the ptrace backend does (clone3, fork, exec and
 * exit), and resumes it at once, reading nothing. What that costs is the kernel's share.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPTIONS                                                                                    \
    (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |         \
     PTRACE_O_TRACEEXIT | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL)

static void run_command(char **argv, int gate)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof(filter) / sizeof(*filter), filter};
    char go;

    if (read(gate, &go, 1) == 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) ==
            0)
        execvp(argv[0], argv);
    _exit(127);
}

int main(int argc, char **argv)
{
    int gate[2], status, result = 1;
    pid_t root = argc > 1 && pipe(gate) == 0 ? fork() : -1;

    if (root == 0)
        run_command(argv + 1, gate[0]);
    if (root < 0 || ptrace(PTRACE_SEIZE, root, 0, OPTIONS) < 0 || write(gate[1], "", 1) != 1)
        return 1;
    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status))
            ptrace(PTRACE_CONT, pid, 0, (long)(status >> 16 ? 0 : WSTOPSIG(status)));
        else if (pid == root)
            result = status != 0;
    }
    return result;
}
