#include "runtime/control/signals.h"

#include <tracewire/sdk/base/clock.h>

#include <assert.h>
#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a command may take to stop after Ctrl-Z, and its children after that. */
#define JOB_STOP_PATIENCE (5 * TW_SECOND)
#define JOB_STOP_DELAY    (30 * TW_MILLISECOND)

static bool has_terminal(void)
{
    int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);

    return fd >= 0 && close(fd) == 0;
}

static bool asks_to_reload(const struct supervisor *supervisor, int number)
{
    return number == SIGHUP && supervisor->reloads && (!supervisor->had_terminal || has_terminal());
}

static bool is_termination(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static bool is_job_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

void signals_block(struct run *run, struct inheritance *inheritance)
{
    struct supervisor *supervisor = &run->supervisor;
    sigset_t blocked;

    supervisor->reloads = pipeline_reloads(run->pipeline);
    sigemptyset(&supervisor->signals);
    for (int number = 1; number <= SIGRTMAX; number++) {
        bool ends = is_termination(number) || is_job_stop(number);
        struct sigaction action;

        /*
         * What we were told to ignore, as by nohup, stays ignored. But a script's `&` ignores
         * SIGINT, and the script then sends it to end a trace that has no command.
         */
        if (ends && (number != SIGINT || run->pipeline->command.count) &&
            sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            continue;
        if (ends || number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM ||
            number == SIGCONT || number == SIGWINCH || number >= SIGRTMIN)
            sigaddset(&supervisor->signals, number);
    }
    supervisor->had_terminal =
        supervisor->reloads && sigismember(&supervisor->signals, SIGHUP) && has_terminal();
    if (supervisor->reloads)
        sigaddset(&supervisor->signals, SIGHUP);
    blocked = supervisor->signals;
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, &inheritance->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
              &inheritance->on_child);
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

void signals_take_over(struct run *run)
{
    sigset_t wake;

    if (run->command.pid)
        group_probe_start(&run->supervisor.probe);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    sigprocmask(SIG_UNBLOCK, &wake, NULL);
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

bool signals_termination_is_pending(const struct run *run)
{
    sigset_t pending;

    assert(run_is_locked());
    sigpending(&pending);
    for (int number = 1; number <= SIGTERM; number++) {
        if (is_termination(number) && sigismember(&pending, number) &&
            !asks_to_reload(&run->supervisor, number) &&
            sigismember(&run->supervisor.signals, number))
            return true;
    }
    return false;
}

static void act_on(struct run *run, const struct signalfd_siginfo *info)
{
    struct supervisor *supervisor = &run->supervisor;
    int number = (int)info->ssi_signo;
    bool for_sinks = number == SIGWINCH || number == SIGCONT;
    bool rotates = number == SIGUSR1 && !run->command.pid;
    bool reached_group;

    if (number == SIGCHLD)
        return;
    reached_group = group_probe_saw(&supervisor->probe, number, info->ssi_code == SI_KERNEL);
    run_lock(run);
    /* A command on a lent terminal is not part of our job, and that terminal has its own size. */
    if (run_has_live_command(run) &&
        !(run->command.has_own_session && (for_sinks || is_job_stop(number))))
        relay(run, info, reached_group);
    if (is_job_stop(number)) {
        supervisor->job_stop = number;
        supervisor->job_stop_end = tw_clock_now() + JOB_STOP_PATIENCE;
    } else if (is_termination(number) || (!for_sinks && !rotates && !run->command.pid)) {
        run->interrupted = true;
        run_insist(run);
        run_begin_ending(run, TW_STOP_SIGNAL, is_termination(number) ? number : SIGTERM);
    }
    if (number == SIGCONT)
        supervisor->job_stop = run->command_stop = 0;
    run_wake_sinks(run, for_sinks || rotates ? 1U << number : 0);
    run_unlock(run);
}

void signals_handle(struct run *run)
{
    struct signalfd_siginfo info;
    bool got;

    /* Under the lock, a termination signal is always either pending or noted. */
    run_lock(run);
    got = read(run->supervisor.signal_fd, &info, sizeof(info)) == sizeof(info);
    if (got && asks_to_reload(&run->supervisor, (int)info.ssi_signo)) {
        run->must_reload = true;
        channel_wake(&run->channel);
        got = false;
    }
    run->cut_short |= got && is_termination((int)info.ssi_signo);
    run_unlock(run);
    if (got)
        act_on(run, &info);
}

void signals_mirror_stop(struct run *run, int64_t now)
{
    struct supervisor *supervisor = &run->supervisor;
    const struct timespec delay = tw_clock_to_timespec(JOB_STOP_DELAY);
    int number = supervisor->job_stop;
    sigset_t set;

    assert(run_is_locked());
    if (!number ||
        (run_has_live_command(run) && !run->command.has_own_session && !run->command_stop))
        return;
    supervisor->job_stop = 0;
    if (now > supervisor->job_stop_end)
        return;
    run_unlock(run);
    nanosleep(&delay, NULL);
    sigpending(&set);
    if (!sigismember(&set, SIGCONT)) {
        sigemptyset(&set);
        sigaddset(&set, number);
        raise(number);
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
        pthread_sigmask(SIG_BLOCK, &set, NULL);
    }
    run_lock(run);
}

void signals_note_stop(struct run *run, int wait_status)
{
    struct supervisor *supervisor = &run->supervisor;

    assert(run_is_locked());
    run->command_stop = WIFSTOPPED(wait_status) ? WSTOPSIG(wait_status) : 0;
    /* A command that suspends only itself would otherwise leave the shell waiting for us. */
    if (is_job_stop(run->command_stop) && !run->command.has_own_session && has_terminal()) {
        supervisor->job_stop = run->command_stop;
        supervisor->job_stop_end = TW_NEVER;
    }
}
