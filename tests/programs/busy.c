/* Processes that open files at the same time, until the tracer gives each a thread of its own. */
#include "exec_cases.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUND_OPENS 100
#define MOST_ROUNDS 10

/* The root's opens, of which a worker awaits one before each of its own, whatever the load. */
static atomic_long *root_opens;

static void share_root_opens(void)
{
    root_opens =
        mmap(NULL, sizeof *root_opens, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(root_opens != MAP_FAILED);
}

static void await_turn(void)
{
    static long seen;
    while (*root_opens == seen)
        usleep(1);
    seen = *root_opens;
}

static long tracer_of_self(int status)
{
    char text[4096] = "";
    MUST(pread(status, text, sizeof text - 1, 0) > 0);
    return strtol(strstr(text, "TracerPid:") + strlen("TracerPid:"), NULL, 10);
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

/* A timer keeps interrupting, with no SA_RESTART. Another signal is blocked and waits. */
static void open_until_moved(void)
{
    sigset_t before = {0}, after = {0};
    sigaddset(&before, SIGUSR2);
    MUST(sigprocmask(SIG_SETMASK, &before, NULL) == 0 && raise(SIGUSR2) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);

    int status = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    long first = tracer_of_self(status), opens = 0;
    for (int round = 0; round < MOST_ROUNDS && tracer_of_self(status) == first; round++) {
        for (int i = 0; i < ROUND_OPENS; i++) {
            char name[64];
            snprintf(name, sizeof name, "absent/%d/%ld", getpid(), opens++);
            await_turn();
            MUST(open(name, O_RDONLY) < 0 && errno == ENOENT);
        }
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    MUST(sigprocmask(SIG_SETMASK, NULL, &after) == 0 && !memcmp(&before, &after, sizeof after));
    MUST(sigtimedwait(&before, NULL, &(struct timespec){0}) == SIGUSR2);
    ledger_note("opens", opens);
    ledger_note(tracer_of_self(status) == first ? "stayed" : "moved", getpid());
}

static void *sleep_for_ever(void *unused)
{
    while (pause() < 0)
        continue;
    return unused;
}

static void prepare(const char *how)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    pthread_t thread;
    pid_t parent = getpid();
    if (strcmp(how, "filtered") == 0) {
        MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0);
    } else if (strcmp(how, "undumpable") == 0) {
        MUST(prctl(PR_SET_DUMPABLE, 0) == 0);
    } else if (strcmp(how, "threaded") == 0) {
        MUST(pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0);
    } else if (strcmp(how, "orphaned") == 0) {
        if (fork() != 0)
            _exit(0);
        while (getppid() == parent)
            usleep(1000);
    }
}

/* Takes turns with the workers until they have all closed the pipe. */
static void compete(const int pipe_ends[2])
{
    char byte;
    close(pipe_ends[1]);
    for (; read(pipe_ends[0], &byte, 1) < 0; ++*root_opens)
        open("absent/root", O_RDONLY);
}

/* busy WORKERS HOW COMMAND...: each worker is prepared in that way, and at last runs the command.
 */
static int busy(char **arguments)
{
    int pipe_ends[2];
    MUST(pipe2(pipe_ends, O_NONBLOCK | O_CLOEXEC) == 0);
    share_root_opens();
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--) {
        if (fork() == 0) {
            prepare(arguments[1]);
            open_until_moved();
            close(pipe_ends[1]);
            execvp(arguments[2], arguments + 2);
            MUST(false);
        }
    }
    compete(pipe_ends);
    for (int status, pid; (pid = waitpid(-1, &status, WUNTRACED)) > 0;)
        WIFSTOPPED(status) ? ledger_note("stopped", pid) : ledger_note("status", status);
    return 0;
}

/* A process that has been moved keeps looking for each name, which another then makes. */
static int awaited_elsewhere(char **arguments)
{
    int pipe_ends[2], found[2];
    MUST(pipe2(pipe_ends, O_NONBLOCK) == 0 && pipe(found) == 0);
    share_root_opens();
    pid_t pid = fork();
    if (pid == 0) {
        open_until_moved();
        close(pipe_ends[1]);
    } else {
        compete(pipe_ends);
    }
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--) {
        char name[32], byte;
        snprintf(name, sizeof name, "n%ld", i);
        if (pid == 0) {
            while (close(open(name, O_RDONLY)) < 0)
                continue;
            MUST(write(found[1], "", 1) == 1);
        } else {
            usleep((unsigned)(i * 37 % 300));
            MUST(symlink("ledger", name) == 0 && read(found[0], &byte, 1) == 1);
        }
    }
    return pid ? reap(pid) : 0;
}

const struct exec_case busy_cases[] = {
    {"busy", busy},
    {"awaited-elsewhere", awaited_elsewhere},
    {0},
};
