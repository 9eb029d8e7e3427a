/*
 * Plants one cause of delay for a task named "victim". Needs root.
 *
 *     planted hog|preemption|inversion|pipes|storm|schedstat
 *     planted fsync FILE
 *     planted throttle CGROUP/cgroup.procs
 *
 * Real-time priorities fix the order of the tasks, so other work on the machine changes little.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS     1000000L
#define TIMERS 900

static void check(int worked, const char *what)
{
    if (!worked) {
        perror(what);
        exit(1);
    }
}

static long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void work(long ms)
{
    for (long end = now(CLOCK_THREAD_CPUTIME_ID) + ms * MS; now(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (volatile int i = 0; i < 100000; i++)
            ;
    }
}

/* Priority 0 is the ordinary scheduler's. */
static void become(const char *name, int priority)
{
    struct sched_param param = {.sched_priority = priority};

    prctl(PR_SET_NAME, name);
    check(sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &param) == 0, "scheduler");
}

/* Returns whether this is the child. */
static int start(const char *name, int priority)
{
    pid_t pid = fork();

    check(pid >= 0, "fork");
    if (pid == 0)
        become(name, priority);
    return pid == 0;
}

static void pass(int from, int to)
{
    char byte = 0;

    check((from < 0 || read(from, &byte, 1) == 1) && (to < 0 || write(to, &byte, 1) == 1), "pipe");
}

static void hog(void)
{
    if (start("hog", 0)) {
        check(setpriority(PRIO_PROCESS, 0, -20) == 0, "nice");
        work(120);
    } else if (start("victim", 0)) {
        check(setpriority(PRIO_PROCESS, 0, -10) == 0, "nice");
        work(10);
    }
}

static void preemption(void)
{
    if (start("hog", 20)) {
        usleep(20000);
        work(80);
    } else if (start("victim", 10)) {
        work(40);
    }
}

/* The victim waits for the holder, which the hog keeps from running. */
static void inversion(void)
{
    int lock[2];

    check(pipe(lock) == 0, "pipe");
    if (start("victim", 30)) {
        pass(lock[0], -1);
    } else if (start("hog", 20)) {
        usleep(10000);
        work(100);
    } else if (start("holder", 10)) {
        work(20);
        pass(-1, lock[1]);
    }
}

static void pipes(void)
{
    int first[2], second[2], third[2];

    check(pipe(first) == 0 && pipe(second) == 0 && pipe(third) == 0, "pipe");
    if (start("victim", 30)) {
        pass(third[0], -1);
    } else if (start("filter", 25)) {
        pass(second[0], third[1]);
    } else if (start("relay", 20)) {
        pass(first[0], second[1]);
    } else if (start("producer", 10)) {
        work(80);
        pass(-1, first[1]);
    }
}

static void slow_fsync(const char *path)
{
    static char block[1 << 20];
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (!start("victim", 10))
        return;
    for (int i = 0; i < 8; i++)
        check(write(fd, block, sizeof(block)) > 0, path);
    check(fsync(fd) == 0, path);
}

static void throttle(const char *procs)
{
    int fd = open(procs, O_WRONLY);

    become("planted", 0);
    check(write(fd, "0", 1) == 1, procs);
    if (start("victim", 0))
        work(30);
}

static void storm(void)
{
    int timers[TIMERS];

    if (!start("victim", 10))
        return;
    for (int i = 0; i < TIMERS; i++)
        check((timers[i] = timerfd_create(CLOCK_MONOTONIC, 0)) >= 0, "timerfd");

    long first = now(CLOCK_MONOTONIC) + 100 * MS;
    for (int i = 0; i < TIMERS; i++) {
        long at = first + i * 5000L;
        struct itimerspec once = {.it_value = {at / (1000 * MS), at % (1000 * MS)}};

        timerfd_settime(timers[i], TFD_TIMER_ABSTIME, &once, NULL);
    }
    while (now(CLOCK_MONOTONIC) < first + 50 * MS)
        work(1);
}

/* Two tasks share the CPU. Prints each one's pid and the kernel's own figures, once it has ended.
 */
static void schedstat(void)
{
    siginfo_t ended;
    char text[128];

    if (start("one", 0) || start("other", 0)) {
        check(setpriority(PRIO_PROCESS, 0, -20) == 0, "nice");
        for (int i = 0; i < 5; i++) {
            work(30);
            usleep(2000);
        }
        return;
    }
    while (waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0) {
        usleep(30000); /* it has yet to leave the CPU */
        snprintf(text, sizeof(text), "/proc/%d/schedstat", ended.si_pid);

        ssize_t length = read(open(text, O_RDONLY), text, sizeof(text));
        check(length > 0, "schedstat");
        dprintf(STDOUT_FILENO, "%d %.*s", ended.si_pid, (int)length, text);
        waitpid(ended.si_pid, NULL, 0);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*plant)(void);
        void (*plant_at)(const char *path);
    } causes[] = {
        {"hog", hog, NULL},
        {"preemption", preemption, NULL},
        {"inversion", inversion, NULL},
        {"pipes", pipes, NULL},
        {"storm", storm, NULL},
        {"schedstat", schedstat, NULL},
        {"fsync", NULL, slow_fsync},
        {"throttle", NULL, throttle},
    };
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    check(sched_setaffinity(0, sizeof(one), &one) == 0, "affinity");
    become("planted", 40);
    for (size_t i = 0; i < sizeof(causes) / sizeof(causes[0]); i++) {
        if (argc != (causes[i].plant ? 2 : 3) || strcmp(argv[1], causes[i].name) != 0)
            continue;
        if (causes[i].plant)
            causes[i].plant();
        else
            causes[i].plant_at(argv[2]);
        while (wait(NULL) > 0)
            ;
        _exit(0);
    }
    fputs("planted: see the top of planted.c for its arguments\n", stderr);
    return 2;
}
