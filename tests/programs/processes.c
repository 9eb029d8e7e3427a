/* Whose exec it was. */
#include "exec_cases.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define RACERS 8

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static _Noreturn void become_true(const char *name)
{
    exec_noted(TRUE_PROGRAM, LIST(name), LIST("A=1"));
    _exit(1);
}

static void *exec_when_all_are_ready(void *barrier)
{
    char name[32];
    snprintf(name, sizeof name, "thread-%d", gettid());
    ledger_exec(TRUE_PROGRAM, LIST(name), LIST("A=1"));
    if (barrier)
        pthread_barrier_wait(barrier);
    syscall(SYS_execve, TRUE_PROGRAM, LIST(name), LIST("A=1"));
    for (;;)
        pause();
    return NULL;
}

static int thread_exec(char **arguments)
{
    (void)arguments;
    return pthread_join(start_thread(exec_when_all_are_ready, NULL), NULL);
}

/* thread-race ROUNDS */
static int thread_race(char **arguments)
{
    for (long round = strtol(arguments[0], NULL, 10); round > 0; round--) {
        pid_t pid = fork();
        if (pid == 0) {
            pthread_barrier_t barrier;
            pthread_barrier_init(&barrier, NULL, RACERS);
            for (int i = 1; i < RACERS; i++)
                start_thread(exec_when_all_are_ready, &barrier);
            exec_when_all_are_ready(&barrier);
        }
        MUST(reap(pid) == 0);
    }
    return 0;
}

static void *outlive_leader(void *leader)
{
    MUST(pthread_join(*(pthread_t *)leader, NULL) == 0);
    spawn_noted(TRUE_PROGRAM, LIST("after the leader"), NULL);
    exit(77);
}

static void *replace_leader(void *leader)
{
    MUST(pthread_join(*(pthread_t *)leader, NULL) == 0);
    become_true("after the leader");
}

/* Runs a program once stdin has ended, which may be long after the trace has. */
static void *serve_later(void *leader)
{
    char byte;
    MUST(pthread_join(*(pthread_t *)leader, NULL) == 0);
    ledger_note("ready", 1);
    MUST(TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) == 0);
    return (void *)(long)exec_noted("/bin/echo", LIST("echo", "alive"), NULL);
}

/* leader-first exit|exec|serve */
static int leader_first(char **arguments)
{
    static pthread_t leader;
    leader = pthread_self();
    if (strcmp(arguments[0], "serve") == 0)
        start_thread(serve_later, &leader);
    else
        start_thread(strcmp(arguments[0], "exec") == 0 ? replace_leader : outlive_leader, &leader);
    pthread_exit(NULL);
}

static pid_t vfork_true(const char *name)
{
    const char *const argv[] = {name, NULL};
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): it is the case */
    if (pid == 0) {
        execve(TRUE_PROGRAM, (char *const *)argv, environ);
        _exit(1);
    }
    return pid;
}

static void clone_true(const char *name, unsigned long flags)
{
    pid_t pid = (pid_t)syscall(SYS_clone, flags, 0, 0, 0, 0);
    if (pid == 0)
        become_true(name);
    MUST(reap(pid) == 0);
}

static void *fork_from_thread(void *unused)
{
    clone_true("thread", SIGCHLD);
    return unused;
}

static int ways_to_fork(char **arguments)
{
    (void)arguments;
    MUST(reap(vfork_true("vfork")) == 0);
    pid_t pid;
    MUST(posix_spawn(&pid, TRUE_PROGRAM, NULL, NULL, (char *const *)LIST("spawn"), environ) == 0);
    MUST(reap(pid) == 0);

    struct clone_args how = {.exit_signal = SIGCHLD};
    pid = (pid_t)syscall(SYS_clone3, &how, sizeof how);
    if (pid < 0 && errno == ENOSYS) /* as containers answer */
        pid = fork();
    if (pid == 0)
        become_true("clone3");
    MUST(reap(pid) == 0);
    clone_true("no-signal", 0);
    clone_true("untraced", CLONE_UNTRACED | SIGCHLD);
    MUST(pthread_join(start_thread(fork_from_thread, NULL), NULL) == 0);

    if ((pid = fork()) == 0) {
        clone_true("grandchild", SIGCHLD);
        _exit(0);
    }
    return reap(pid);
}

/* The child execs only when its parent has become another program and ended. */
static int orphan(char **arguments)
{
    (void)arguments;
    pid_t parent = getpid();
    if (fork() != 0)
        become_true("parent");
    while (getppid() == parent)
        usleep(1000);
    become_true("orphan");
}

/* fork-tree DEPTH: forks at once on every level, so that children and events cross. */
static int fork_tree(char **arguments)
{
    pid_t forker = 0;
    for (long depth = strtol(arguments[0], NULL, 10); depth > 0; depth--) {
        pid_t self = getpid();
        if (fork() == 0)
            forker = self;
    }
    ledger_note("forker", forker);
    while (wait(NULL) > 0)
        continue;
    if (forker)
        become_true("leaf");
    return 0;
}

/* In a pid namespace of its own, has two children in a row get the same pid. */
static int reuse_pid(char **arguments)
{
    (void)arguments;
    pid_t wanted = 500;
    for (int i = 0; i < 2; i++) {
        struct clone_args how = {
            .exit_signal = SIGCHLD, .set_tid = (unsigned long)&wanted, .set_tid_size = 1};
        pid_t pid = (pid_t)syscall(SYS_clone3, &how, sizeof how);
        if (pid == 0)
            become_true(i ? "second" : "first");
        MUST(pid == wanted && reap(pid) == 0);
    }
    return 0;
}

static void *vfork_for_ever(void *unused)
{
    for (;;)
        waitpid(vfork_true("raced"), NULL, 0);
    return unused;
}

/* exit-race ROUNDS: threads vfork and exec while another ends the process. */
static int exit_race(char **arguments)
{
    MUST(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    for (long round = strtol(arguments[0], NULL, 10); round > 0; round--) {
        pid_t pid = fork();
        if (pid == 0) {
            for (int i = 0; i < 3; i++)
                start_thread(vfork_for_ever, NULL);
            usleep((unsigned)(round * 37 % 700));
            _exit(7);
        }
        MUST(reap(pid) == W_EXITCODE(7, 0));
        for (int status; wait(&status) > 0;)
            MUST(status == 0);
    }
    return 0;
}

/* crowd COUNT [CLOSED]: that many processes, each with CLOSED descriptors more, exec at once. */
static int crowd(char **arguments)
{
    int gate[2];
    char byte;
    MUST(pipe2(gate, O_CLOEXEC) == 0);
    for (long count = arguments[1] ? strtol(arguments[1], NULL, 10) : 0; count > 0; count--)
        MUST(fcntl(gate[0], F_DUPFD_CLOEXEC, 0) >= 0);
    for (long count = strtol(arguments[0], NULL, 10); count > 0; count--) {
        pid_t pid = fork();
        MUST(pid >= 0);
        if (pid == 0) {
            close(gate[1]);
            MUST(read(gate[0], &byte, 1) == 0);
            execl(TRUE_PROGRAM, "crowd", NULL);
            _exit(1);
        }
    }
    close(gate[1]);
    for (int status; wait(&status) > 0;)
        MUST(status == 0);
    return 0;
}

static atomic_long tries_left;

static void *try_execs(void *unused)
{
    while (--tries_left > 0)
        execl("absent", "younger", NULL);
    return unused;
}

/* oldest THREADS TRIES: makes 50 calls, while younger threads share that many tries of an exec. */
static int oldest(char **arguments)
{
    tries_left = strtol(arguments[1], NULL, 10);
    for (long count = strtol(arguments[0], NULL, 10); count > 0; count--)
        start_thread(try_execs, NULL);
    for (int i = 0; i < 50; i++)
        execl("absent", "oldest", NULL);
    ledger_note("tries_left", tries_left);
    return 0;
}

/* storm COUNT */
static int storm(char **arguments)
{
    for (long count = strtol(arguments[0], NULL, 10); count > 0; count--)
        MUST(reap(vfork_true("storm")) == 0);
    return 0;
}

/* A large and idle parent, with a child that burns 200 ms and one that is tiny. */
static int usage(char **arguments)
{
    (void)arguments;
    pid_t pid = fork();
    if (pid == 0) {
        ledger_note("busy", 1);
        while (clock() < CLOCKS_PER_SEC / 5)
            continue;
        _exit(0);
    }
    MUST(reap(pid) == 0);
    MUST(mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
              -1, 0) != MAP_FAILED);
    struct timespec own;
    int status = reap(vfork_true("tiny"));
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    ledger_note("own_ns", own.tv_sec * 1000000000 + own.tv_nsec);
    return status;
}

const struct exec_case process_cases[] = {
    {"thread-exec", thread_exec},
    {"thread-race", thread_race},
    {"leader-first", leader_first},
    {"ways-to-fork", ways_to_fork},
    {"orphan", orphan},
    {"fork-tree", fork_tree},
    {"reuse-pid", reuse_pid},
    {"exit-race", exit_race},
    {"crowd", crowd},
    {"oldest", oldest},
    {"storm", storm},
    {"usage", usage},
    {0},
};
