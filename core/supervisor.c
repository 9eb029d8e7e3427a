/* The thread that owns the signals, reaps the command, and tells sources when to stop. */
#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "run.h"

#define NEVER INT64_MAX
/* News is repeated, since the signal may come just before the call that it should interrupt. */
#define NEWS_INTERVAL (4 * MILLISECOND)
/* After a termination signal: how long the command's survivors, and a stuck output, are waited for.
 */
#define SURVIVOR_GRACE SECOND
#define OUTPUT_GRACE   (3 * SECOND)
/* How long a command may take to stop after Ctrl-Z, and its children after that. */
#define JOB_STOP_PATIENCE (5 * SECOND)
#define JOB_STOP_DELAY    (30 * MILLISECOND)

static bool is_termination(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static bool is_job_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

void supervisor_take_signals(struct supervisor *supervisor, struct inheritance *inheritance)
{
    sigset_t blocked;

    sigemptyset(&supervisor->signals);
    for (int number = 1; number <= SIGRTMAX; number++) {
        bool ends = is_termination(number) || is_job_stop(number);
        struct sigaction action;

        /* What we were told to ignore, as by nohup, stays ignored. */
        if (ends && sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            continue;
        if (ends || number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM ||
            number == SIGCONT || number == SIGWINCH || number >= SIGRTMIN)
            sigaddset(&supervisor->signals, number);
    }
    blocked = supervisor->signals;
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, &inheritance->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
              &inheritance->on_child);
}

void supervisor_wake(struct run *run)
{
    eventfd_write(run->supervisor.wake_fd, 1);
}

void supervisor_notify(struct source *source)
{
    source->news = true;
    supervisor_wake(source->run);
}

static bool command_is_alive(const struct run *run)
{
    return run->command.pid && !run->command_ended;
}

static void stop_source(struct source *source, int signal_number)
{
    if (!source->stopping) {
        source->stopping = signal_number ? signal_number : SIGTERM;
        source->news = true;
    }
}

static bool has_terminal(void)
{
    int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);

    return fd >= 0 && close(fd) == 0;
}

void supervisor_note_command(struct run *run, int wait_status)
{
    struct supervisor *supervisor = &run->supervisor;

    run->command_stop = WIFSTOPPED(wait_status) ? WSTOPSIG(wait_status) : 0;
    /* A command that suspends only itself would otherwise leave the shell waiting for us. */
    if (is_job_stop(run->command_stop) && !run->command.has_own_session && has_terminal()) {
        supervisor->job_stop = run->command_stop;
        supervisor->job_stop_end = NEVER;
    }
    if ((WIFEXITED(wait_status) || WIFSIGNALED(wait_status)) && !run->command_ended) {
        run->command_ended = true;
        run->command_status = wait_status;
        for (size_t i = 0; i < run->source_count; i++) {
            struct source *source = &run->sources[i];

            if (source_is_backend(source) && run->pipeline->until_root_exit)
                stop_source(source, supervisor->end_signal);
            if (source_is_backend(source) &&
                !(source->host->plugin->flags & TW_SOURCE_HOLDS_TRACEES))
                source->news = true;
        }
        channel_wake(&run->channel);
    }
    supervisor_wake(run);
}

/* With the lock held. */
static void begin_ending(struct run *run, int signal_number)
{
    run->supervisor.end_signal = signal_number;
    if (!command_is_alive(run))
        run->supervisor.grace_end = clock_now();
    supervisor_wake(run);
}

void supervisor_end_trace(struct run *run, int signal_number)
{
    pthread_mutex_lock(&run->lock);
    if (command_is_alive(run) && signal_number)
        kill(run->command.pid, signal_number);
    if (signal_number || !run->command.pid)
        begin_ending(run, signal_number ? signal_number : SIGTERM);
    for (size_t i = 0; i < run->source_count; i++) {
        if (!source_is_backend(&run->sources[i]))
            stop_source(&run->sources[i], signal_number);
    }
    supervisor_wake(run);
    pthread_mutex_unlock(&run->lock);
}

/* Passes a signal on, unless it was sent to a process group that the command is in. */
static void relay(struct run *run, const struct signalfd_siginfo *info, bool reached_group)
{
    pid_t pid = run->command.pid;

    if (reached_group && getpgid(pid) == getpgrp())
        return;
    if (info->ssi_code == SI_QUEUE)
        sigqueue(pid, (int)info->ssi_signo,
                 (union sigval){.sival_ptr = (void *)(uintptr_t)info->ssi_ptr});
    else
        kill(pid, (int)info->ssi_signo);
}

static void take_signal(struct run *run, const struct signalfd_siginfo *info)
{
    struct supervisor *supervisor = &run->supervisor;
    int number = (int)info->ssi_signo;
    bool for_sinks = number == SIGWINCH || number == SIGCONT;
    bool reached_group;

    if (number == SIGCHLD)
        return;
    reached_group = witness_saw(&supervisor->witness, number, info->ssi_code == SI_KERNEL);
    pthread_mutex_lock(&run->lock);
    /* A command on a lent terminal is not part of our job, and that terminal has its own size. */
    if (command_is_alive(run) &&
        !(run->command.has_own_session && (for_sinks || is_job_stop(number))))
        relay(run, info, reached_group);
    if (for_sinks) {
        run->sink_signals |= 1U << number;
    } else if (is_job_stop(number)) {
        supervisor->job_stop = number;
        supervisor->job_stop_end = clock_now() + JOB_STOP_PATIENCE;
    } else if (is_termination(number) || !run->command.pid) {
        run->interrupted = true;
        begin_ending(run, is_termination(number) ? number : SIGTERM);
    }
    if (number == SIGCONT)
        supervisor->job_stop = run->command_stop = 0;
    pthread_mutex_unlock(&run->lock);
    channel_wake(&run->channel);
}

/* Stops this process too, so that the shell sees the job stop. Called with the lock held. */
static void mirror_job_stop(struct run *run, int64_t now)
{
    struct supervisor *supervisor = &run->supervisor;
    const struct timespec delay = clock_timespec(JOB_STOP_DELAY);
    int number = supervisor->job_stop;
    sigset_t set;

    if (!number || (command_is_alive(run) && !run->command.has_own_session && !run->command_stop))
        return;
    supervisor->job_stop = 0;
    if (now > supervisor->job_stop_end)
        return;
    pthread_mutex_unlock(&run->lock);
    nanosleep(&delay, NULL);
    sigpending(&set);
    if (!sigismember(&set, SIGCONT)) {
        sigemptyset(&set);
        sigaddset(&set, number);
        raise(number);
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
        pthread_sigmask(SIG_BLOCK, &set, NULL);
    }
    pthread_mutex_lock(&run->lock);
}

/* Whether a backend is still running that has any of those flags or, if not `with`, none. */
static bool backend_is_running(const struct run *run, uint32_t flags, bool with)
{
    for (size_t i = 0; i < run->source_count; i++) {
        const struct source *source = &run->sources[i];

        if (source_is_backend(source) && !source->returned &&
            ((source->host->plugin->flags & flags) != 0) == with)
            return true;
    }
    return false;
}

/* Waits for the command, unless that would take a ptrace backend's stops away from it. */
static void reap_command(struct run *run)
{
    struct supervisor *supervisor = &run->supervisor;
    int status;

    if (!command_is_alive(run) || backend_is_running(run, TW_SOURCE_HOLDS_TRACEES, true))
        return;
    if (!supervisor->reaps) {
        supervisor->reaps = true;
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        sigaddset(&supervisor->signals, SIGCHLD);
        signalfd(supervisor->signal_fd, &supervisor->signals, 0);
    }
    while (!run->command_ended) {
        pid_t pid = waitpid(run->command.pid, &status, WNOHANG | WUNTRACED | WCONTINUED);

        if (pid == 0)
            break;
        /* If it is gone, a backend took its status and never told. */
        supervisor_note_command(run, pid > 0 ? status : W_EXITCODE(TW_EXIT_FAILURE, 0));
    }
}

/* A companion records for as long as the other backends do or, alone, the command runs. */
static bool companions_are_done(const struct run *run)
{
    bool accompanied = run->command.pid != 0;

    for (size_t i = 0; i < run->source_count; i++) {
        accompanied |= source_is_backend(&run->sources[i]) &&
                       !(run->sources[i].host->plugin->flags & TW_SOURCE_COMPANION);
    }
    return accompanied && !command_is_alive(run) &&
           !backend_is_running(run, TW_SOURCE_COMPANION, false);
}

static void keep_earlier(int64_t *next, int64_t time)
{
    if (time < *next)
        *next = time;
}

/* Stops the sources whose time has come, and delivers news. Returns when to look again. */
static int64_t review_sources(struct run *run, int64_t now)
{
    struct supervisor *supervisor = &run->supervisor;
    bool ending = supervisor->end_signal && !command_is_alive(run);
    bool companions_done = companions_are_done(run);
    int64_t next = NEVER;

    if (ending && !supervisor->grace_end)
        supervisor->grace_end = now + SURVIVOR_GRACE;
    if (ending && now < supervisor->grace_end)
        next = supervisor->grace_end;
    for (size_t i = 0; i < run->source_count; i++) {
        struct source *source = &run->sources[i];

        if ((ending && now >= supervisor->grace_end) ||
            (companions_done && (source->host->plugin->flags & TW_SOURCE_COMPANION)))
            stop_source(source, supervisor->end_signal);
        if (source->wake_time && now >= source->wake_time) {
            source->wake_time = 0;
            source->news = true;
        } else if (source->wake_time) {
            keep_earlier(&next, source->wake_time);
        }
        if (source->interruptible && source->news) {
            pthread_kill(source->thread, NEWS_SIGNAL);
            keep_earlier(&next, now + NEWS_INTERVAL);
        }
    }
    return next;
}

/* Once we are told to end, an output that nobody reads must not keep us for ever. */
static int64_t review_outputs(struct run *run, int64_t now)
{
    int64_t since = run->stall.since;

    if (!run->interrupted || command_is_alive(run))
        return NEVER;
    if (since && now - since > OUTPUT_GRACE && now - run->supervisor.grace_end > OUTPUT_GRACE) {
        run->stall.give_up = true;
        pthread_kill(run->consumer, NEWS_SIGNAL);
    }
    return now + 100 * MILLISECOND;
}

static void wait_until(struct run *run, int64_t time)
{
    struct pollfd fds[] = {{run->supervisor.signal_fd, POLLIN, 0},
                           {run->supervisor.wake_fd, POLLIN, 0}};
    int64_t left = time - clock_now();
    struct timespec timeout = clock_timespec(left > 0 ? left : 0);
    struct signalfd_siginfo info;
    eventfd_t count;

    ppoll(fds, COUNT_OF(fds), time == NEVER ? NULL : &timeout, NULL);
    if (fds[1].revents)
        eventfd_read(fds[1].fd, &count);
    if (fds[0].revents && read(fds[0].fd, &info, sizeof(info)) == sizeof(info))
        take_signal(run, &info);
}

static void *supervise(void *argument)
{
    struct run *run = argument;

    pthread_mutex_lock(&run->lock);
    for (;;) {
        int64_t next;

        reap_command(run);
        mirror_job_stop(run, clock_now());
        if (run->supervisor.quit)
            break;
        next = review_sources(run, clock_now());
        keep_earlier(&next, review_outputs(run, clock_now()));
        pthread_mutex_unlock(&run->lock);
        wait_until(run, next);
        pthread_mutex_lock(&run->lock);
    }
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

int supervisor_start(struct run *run)
{
    struct supervisor *supervisor = &run->supervisor;
    sigset_t news;
    int error;

    if (run->command.pid)
        witness_start(&supervisor->witness);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigaction(NEWS_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigemptyset(&news);
    sigaddset(&news, NEWS_SIGNAL);
    sigprocmask(SIG_UNBLOCK, &news, NULL);

    supervisor->signal_fd = signalfd(-1, &supervisor->signals, SFD_CLOEXEC | SFD_NONBLOCK);
    supervisor->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (supervisor->signal_fd < 0 || supervisor->wake_fd < 0)
        return -errno;
    error = pthread_create(&supervisor->thread, NULL, supervise, run);
    supervisor->has_thread = !error;
    return -error;
}

void supervisor_stop(struct run *run)
{
    struct supervisor *supervisor = &run->supervisor;

    if (supervisor->has_thread) {
        pthread_mutex_lock(&run->lock);
        supervisor->quit = true;
        supervisor_wake(run);
        pthread_mutex_unlock(&run->lock);
        pthread_join(supervisor->thread, NULL);
    }
    witness_stop(&supervisor->witness);
    if (supervisor->signal_fd >= 0)
        close(supervisor->signal_fd);
    if (supervisor->wake_fd >= 0)
        close(supervisor->wake_fd);
}
