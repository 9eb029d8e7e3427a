/* Whether the command behaves as if untraced, and the restrictions that a tracer may meet. */
#include "exec_cases.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    ledger_note("signal", number);
    if (info->si_code == SI_QUEUE)
        ledger_note("value", info->si_value.sival_int);
}

static void watch_signal(int number)
{
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    MUST(sigaction(number, &action, NULL) == 0);
}

static int own_signals(char **arguments)
{
    (void)arguments;
    const int numbers[] = {SIGTRAP, SIGUSR1, SIGRTMIN, SIGRTMIN, SIGRTMAX};
    for (int i = 0; i < 5; i++) {
        watch_signal(numbers[i]);
        MUST(sigqueue(getpid(), numbers[i], (union sigval){.sival_int = 100 + i}) == 0);
    }
    /* A tracer that gets this wrong sends the new program a SIGTRAP. */
    return exec_noted(TRUE_PROGRAM, LIST("true"), NULL);
}

/* Notes the signals that it gets until a line arrives on stdin. */
static int listen_for_signals(char **arguments)
{
    (void)arguments;
    char byte;
    watch_signal(SIGINT);
    watch_signal(SIGCONT);
    watch_signal(SIGRTMIN);
    ledger_note("ready", 1);
    MUST(read(STDIN_FILENO, &byte, 1) >= 0);
    return exec_noted(TRUE_PROGRAM, LIST("true"), NULL);
}

static int stop_and_continue(char **arguments)
{
    (void)arguments;
    int gate[2], status;
    char byte;
    MUST(pipe(gate) == 0);
    pid_t pid = fork();
    if (pid == 0) {
        watch_signal(SIGCONT);
        raise(SIGSTOP);
        ledger_note("woke", 1);
        _exit(read(gate[0], &byte, 1) == 1 ? 0 : 1);
    }
    MUST(waitpid(pid, &status, WUNTRACED) == pid && status == W_STOPCODE(SIGSTOP));
    usleep(50000); /* time to run on, were it not really stopped */
    ledger_note("waking", 1);
    MUST(kill(pid, SIGCONT) == 0);
    MUST(waitpid(pid, &status, WCONTINUED) == pid && WIFCONTINUED(status));
    MUST(write(gate[1], "", 1) == 1);
    return reap(pid);
}

static int show_user(char **arguments)
{
    (void)arguments;
    return printf("%d %d\n", getuid(), geteuid()) < 0;
}

static void *return_at_once(void *argument)
{
    return argument;
}

static int use_threads(char **arguments)
{
    (void)arguments;
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, return_at_once, NULL) == 0);
    MUST(pthread_join(thread, NULL) == 0);
    return puts("joined") < 0;
}

static int filter_call(unsigned number, unsigned action, unsigned flags)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    long result =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){4, rules});
    MUST(result >= 0);
    return (int)result;
}

/* A filter that asks for a tracer makes the call fail when there is none. */
static int own_filter(char **arguments)
{
    (void)arguments;
    filter_call(SYS_getppid, SECCOMP_RET_TRACE, 0);
    MUST(syscall(SYS_getppid) < 0 && errno == ENOSYS);
    return exec_noted(TRUE_PROGRAM, LIST("true"), NULL);
}

static void *let_calls_continue(void *listener)
{
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl((int)(long)listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
            continue;
        struct seccomp_notif_resp answer = {.id = call.id,
                                            .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        ioctl((int)(long)listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
    return NULL;
}

static void listen_to_execs(unsigned flags)
{
    pthread_t thread;
    long listener =
        filter_call(SYS_execve, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags);
    MUST(pthread_create(&thread, NULL, let_calls_continue, (void *)listener) == 0);
}

static void *spawn_when_told(void *gate)
{
    char byte;
    MUST(read(*(int *)gate, &byte, 1) == 1);
    spawn_noted("/no/such/program", LIST("missing"), NULL);
    spawn_noted(TRUE_PROGRAM, LIST("true", "heard"), LIST("A=1"));
    return NULL;
}

/* A listener takes precedence over a tracer. This one also covers a thread that is older. */
static int own_listener(char **arguments)
{
    (void)arguments;
    int gate[2];
    pthread_t older;
    MUST(pipe(gate) == 0 && pthread_create(&older, NULL, spawn_when_told, gate) == 0);
    listen_to_execs(SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH);
    spawn_noted(TRUE_PROGRAM, LIST("true", "first"), NULL);
    MUST(write(gate[1], "", 1) == 1);
    return pthread_join(older, NULL);
}

/* under-listener COMMAND...: as some container runtimes run theirs. */
static int under_listener(char **arguments)
{
    listen_to_execs(0);
    pid_t pid = fork();
    if (pid == 0)
        _exit(execvp(arguments[0], arguments));
    return reap(pid) != 0;
}

static int strict_mode(char **arguments)
{
    (void)arguments;
    return (int)syscall(SYS_exit, prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0 ? errno : 0);
}

/* AT_EXECVE_CHECK runs nothing. Kernels before 6.14 refuse it. */
static int check_only(char **arguments)
{
    (void)arguments;
    long result = syscall(SYS_execveat, AT_FDCWD, TRUE_PROGRAM, LIST("checked"), NULL, 0x10000);
    MUST(result == 0 || errno == EINVAL);
    return exec_noted(TRUE_PROGRAM, LIST("true"), NULL);
}

static int clone3_untraced(char **arguments)
{
    (void)arguments;
    struct clone_args how = {.flags = CLONE_UNTRACED, .exit_signal = SIGCHLD};
    pid_t pid = (pid_t)syscall(SYS_clone3, &how, sizeof how);
    MUST(how.flags == CLONE_UNTRACED);
    if (pid == 0)
        _exit(exec_noted(TRUE_PROGRAM, LIST("true"), NULL));
    MUST(reap(pid) == 0);
    how.exit_signal = 1000;
    MUST(syscall(SYS_clone3, &how, sizeof how) < 0 && how.flags == CLONE_UNTRACED);
    return 0;
}

/* forbid ptrace|seccomp|process_vm_readv COMMAND...: as a container's policy would. */
static int forbid(char **arguments)
{
    unsigned number = SYS_process_vm_readv;
    if (strcmp(arguments[0], "ptrace") == 0)
        number = SYS_ptrace;
    else if (strcmp(arguments[0], "seccomp") == 0)
        number = SYS_seccomp;
    filter_call(number, SECCOMP_RET_ERRNO | EPERM, 0);
    return execvp(arguments[1], arguments + 1);
}

const struct exec_case behaviour_cases[] = {
    {"own-signals", own_signals},
    {"listen", listen_for_signals},
    {"stop-and-continue", stop_and_continue},
    {"show-user", show_user},
    {"use-threads", use_threads},
    {"own-filter", own_filter},
    {"own-listener", own_listener},
    {"under-listener", under_listener},
    {"strict-mode", strict_mode},
    {"check-only", check_only},
    {"clone3-untraced", clone3_untraced},
    {"forbid", forbid},
    {0},
};
