/* Processes that open files until they log their own opens, and then do what could upset that. */
#include "exec_cases.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define WARM_UP 30
#define MAPPING 65536L

/* Looks for "absent/SERIES/NUMBER". It is safe in a signal handler, whose series is another. */
static void miss(char series, long number)
{
    char name[32] = "absent/?/00000000";
    name[7] = series;
    for (char *digit = name + 16; number; number /= 10)
        *digit-- = (char)('0' + number % 10);
    MUST(open(name, O_RDONLY) < 0 && errno == ENOENT);
}

static void miss_many(char series, long count)
{
    for (long i = 0; i < count; i++)
        miss(series, i);
}

/* NULL if the process has none. */
static char *find_log(void)
{
    char line[512];
    void *start = NULL;
    FILE *maps = fopen("/proc/self/maps", "re");
    MUST(maps);
    while (!start && fgets(line, sizeof line, maps))
        if (strstr(line, "/memfd:tracewire"))
            MUST(sscanf(line, "%p", &start) == 1);
    fclose(maps);
    return start;
}

static long switches(void)
{
    struct rusage usage;
    MUST(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_nvcsw;
}

static void warm_up(void)
{
    miss_many('w', WARM_UP);
    MUST(find_log());
}

/* many-opens COUNT: notes how often they stopped it. */
static int many_opens(char **arguments)
{
    int free_fd = dup(0);
    close(free_fd);
    long before = switches();
    miss_many('m', strtol(arguments[0], NULL, 10));
    ledger_note("stops", switches() - before);
    MUST(dup(0) == free_fd);
    return 0;
}

static volatile sig_atomic_t handled;

static void open_in_handler(int number, siginfo_t *info, void *context)
{
    const mcontext_t *interrupted = &((ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    void *place = (void *)interrupted->gregs[REG_RIP];
#else
    void *place = (void *)interrupted->pc;
#endif
    int error = errno;
    MUST(number == info->si_signo && dladdr(place, &(Dl_info){0}));
    miss('h', handled++);
    errno = error;
}

/* opens-under-signals COUNT: a timer that its handler rearms lands all over the opens. */
static int opens_under_signals(char **arguments)
{
    struct sigaction action = {.sa_sigaction = open_in_handler, .sa_flags = SA_SIGINFO};
    MUST(sigaction(SIGALRM, &action, NULL) == 0);
    long opens = 0;
    for (long round = 0; round < strtol(arguments[0], NULL, 10); round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 10 + round % 37}}, NULL);
        while (handled == round) {
            miss('m', opens++);
            MUST(close(open("ledger", O_RDONLY)) == 0);
        }
    }
    MUST(find_log());
    ledger_note("opens", opens);
    return 0;
}

static void count_signal(int number)
{
    handled += number == SIGALRM;
}

static void open_writer_at_last(int number)
{
    count_signal(number);
    if (handled == 3)
        MUST(open("fifo", O_RDWR) >= 0);
}

static int blocked_open(char **arguments)
{
    (void)arguments;
    warm_up();
    MUST(mkfifo("fifo", 0600) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    MUST(open("fifo", O_RDONLY) < 0 && errno == EINTR);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = open_writer_at_last, .sa_flags = SA_RESTART}, NULL);
    handled = 0;
    MUST(open("fifo", O_RDONLY) >= 0 && handled >= 3);
    return 0;
}

static void *miss_in_thread(void *unused)
{
    miss_many('t', 300);
    return unused;
}

static void *open_fifo(void *unused)
{
    open("fifo", O_RDONLY);
    return unused;
}

static int opens_in_relatives(char **arguments)
{
    (void)arguments;
    pthread_t thread;
    void *result;
    warm_up();
    pid_t pid = fork();
    miss_many(pid ? 'p' : 'f', 300);
    if (pid == 0)
        _exit(0);
    MUST(reap(pid) == 0);
    ledger_note("forked", pid);
    pid = vfork(); /* NOLINT(*vfork*): it is what is being tested */
    if (pid == 0) {
        miss_many('v', 300); /* NOLINT(*Vfork) */
        _exit(0);
    }
    MUST(reap(pid) == 0);
    ledger_note("vforked", pid);

    MUST(pthread_create(&thread, NULL, miss_in_thread, NULL) == 0);
    miss_many('m', 300);
    MUST(pthread_join(thread, NULL) == 0 && mkfifo("fifo", 0600) == 0);
    MUST(pthread_create(&thread, NULL, open_fifo, NULL) == 0 && pthread_cancel(thread) == 0);
    MUST(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    return 0;
}

/* killed-while-opening COUNT: notes each child, and how many of its opens had returned. */
static int killed_while_opening(char **arguments)
{
    int counts = open("counts", O_RDWR | O_CREAT, 0600);
    MUST(ftruncate(counts, sizeof(long)) == 0);
    atomic_long *opens = mmap(NULL, sizeof *opens, PROT_READ | PROT_WRITE, MAP_SHARED, counts, 0);
    MUST(opens != MAP_FAILED);
    for (; !arguments[0]; ++*opens)
        miss('m', *opens);
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--) {
        *opens = 0;
        pid_t pid = fork();
        if (pid == 0)
            execl("/proc/self/exe", "child", "ledger", "killed-while-opening", NULL);
        while (*opens < 2 * i)
            usleep(1);
        MUST(kill(pid, SIGKILL) == 0 && reap(pid) == SIGKILL);
        ledger_note("child", pid);
        ledger_note("opens", *opens);
    }
    return 0;
}

static void forbid_the_stubs_calls(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getcwd, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

/* upset-log HOW [COMMAND...] */
static int upset_log(char **arguments)
{
    const char *how = arguments[0];
    warm_up();
    char *log = find_log();
    if (strcmp(how, "filter") == 0)
        forbid_the_stubs_calls();
    else if (strcmp(how, "unmap-log") == 0)
        MUST(munmap(log, MAPPING) == 0);
    else if (strcmp(how, "unmap-code") == 0)
        MUST(munmap(log - MAPPING, MAPPING) == 0);
    else if (strcmp(how, "protect") == 0)
        MUST(mprotect(log, MAPPING, PROT_READ) == 0);
    else
        memset(log, (int)strtol(how, NULL, 0), MAPPING);
    miss_many('m', 300);
    return arguments[1] ? execvp(arguments[1], arguments + 1) : 0;
}

/* awaited-changes COUNT: the parent keeps opening each name until its child has made or removed it.
 */
static int awaited_changes(char **arguments)
{
    int seen[2];
    long count = strtol(arguments[0], NULL, 10);
    MUST(pipe(seen) == 0);
    pid_t pid = fork();
    for (long i = 0; i < count; i++) {
        char old[32], new[32], file[40], byte;
        snprintf(old, sizeof old, "old%ld", i);
        snprintf(new, sizeof new, "new%ld", i);
        snprintf(file, sizeof file, "%s/f", pid ? new : old);
        if (pid) {
            while (close(open(file, O_RDONLY)) < 0)
                continue;
            MUST(write(seen[1], "", 1) == 1);
            while (close(open(file, O_RDONLY)) == 0)
                continue;
        } else {
            MUST(mkdir(old, 0700) == 0 && close(creat(file, 0600)) == 0 && rename(old, new) == 0);
            snprintf(file, sizeof file, "%s/f", new);
            MUST(read(seen[0], &byte, 1) == 1 && unlink(file) == 0);
        }
    }
    return pid ? reap(pid) : 0;
}

const struct exec_case fast_open_cases[] = {
    {"many-opens", many_opens},
    {"opens-under-signals", opens_under_signals},
    {"blocked-open", blocked_open},
    {"opens-in-relatives", opens_in_relatives},
    {"killed-while-opening", killed_while_opening},
    {"upset-log", upset_log},
    {"awaited-changes", awaited_changes},
    {0},
};
