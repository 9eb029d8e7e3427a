#include "runtime/control/supervisor.h"

#include "runtime/control/signals.h"
#include "runtime/control/time_limit.h"

#include <tracewire/sdk/base/clock.h>

#include <assert.h>
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* The wake-up signal is repeated, since it may come just before the call that it should interrupt.
 */
#define WAKE_INTERVAL (4 * TW_MILLISECOND)
/* After a termination signal: how long the command's survivors, and a stuck output, are waited for.
 */
#define SURVIVOR_GRACE  TW_SECOND
#define OUTPUT_GRACE    (3 * TW_SECOND)
#define FURTHER_GRACE   (100 * TW_MILLISECOND) /* for each stuck write after the first */
#define REVIEW_INTERVAL (50 * TW_MILLISECOND)

void supervisor_note_command(struct run *run, int wait_status)
{
    struct supervisor *supervisor = &run->supervisor;

    assert(run_is_locked());
    signals_note_stop(run, wait_status);
    if ((WIFEXITED(wait_status) || WIFSIGNALED(wait_status)) && !run->command_ended) {
        run->command_ended = true;
        run->command_status = wait_status;
        /* A signal to the whole group can end the command before it is read here. */
        supervisor->grace_end = tw_clock_now() + SURVIVOR_GRACE;
        for (size_t i = 0; i < run->source_count; i++) {
            struct source *source = &run->sources[i];

            if (source_is_backend(source) && run->pipeline->until_root_exit)
                source_stop(source, TW_STOP_ROOT_EXIT, supervisor->end_signal);
            if (source_is_backend(source) &&
                !(source->host->plugin->flags & TW_SOURCE_HOLDS_TRACEES))
                source->must_wake = true;
        }
        channel_wake(&run->channel);
    }
    run_wake_supervisor(run);
}

void supervisor_end_trace(struct run *run, int signal_number)
{
    run_lock(run);
    if (run_has_live_command(run) && signal_number)
        kill(run->command.pid, signal_number);
    if (signal_number || !run->command.pid)
        run_begin_ending(run, TW_STOP_SINK, signal_number ? signal_number : SIGTERM);
    for (size_t i = 0; i < run->source_count; i++) {
        if (source_is_backend(&run->sources[i]) || run->sources[i].returned)
            continue;
        source_stop(&run->sources[i], TW_STOP_SINK, signal_number);
        run->cut_short = true;
    }
    run_wake_supervisor(run);
    run_unlock(run);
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

    assert(run_is_locked());
    if (!run_has_live_command(run) || backend_is_running(run, TW_SOURCE_HOLDS_TRACEES, true))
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
    return accompanied && !run_has_live_command(run) &&
           !backend_is_running(run, TW_SOURCE_COMPANION, false);
}

static void keep_earlier(int64_t *next, int64_t time)
{
    if (time < *next)
        *next = time;
}

/* Stops the sources whose time has come, and wakes those that must look. Returns when to look
 * again. */
static int64_t review_sources(struct run *run, int64_t now)
{
    struct supervisor *supervisor = &run->supervisor;
    bool ending = supervisor->end_signal && !run_has_live_command(run);
    bool companions_done = companions_are_done(run);
    int64_t next = TW_NEVER;

    assert(run_is_locked());
    if (ending && now < supervisor->grace_end)
        next = supervisor->grace_end;
    for (size_t i = 0; i < run->source_count; i++) {
        struct source *source = &run->sources[i];

        if (ending && now >= supervisor->grace_end)
            source_stop(source, supervisor->end_reason, supervisor->end_signal);
        if (companions_done && (source->host->plugin->flags & TW_SOURCE_COMPANION))
            source_stop(source, TW_STOP_OTHERS_ENDED, supervisor->end_signal);
        if (source->wake_time && now >= source->wake_time) {
            source->wake_time = 0;
            source->must_wake = true;
        } else if (source->wake_time) {
            keep_earlier(&next, source->wake_time);
        }
        if (source->interruptible && source->must_wake) {
            pthread_kill(source->thread, WAKE_SIGNAL);
            keep_earlier(&next, now + WAKE_INTERVAL);
        }
    }
    return next;
}

/*
 * Once we are told to end, an output that nobody reads must not keep us for ever. Interrupting a
 * write makes it show whether it has moved any bytes.
 */
static int64_t review_outputs(struct run *run, int64_t now)
{
    struct supervisor *supervisor = &run->supervisor;
    int64_t since = run->consumer.stall.since;

    if (!run->interrupted || run_has_live_command(run))
        return TW_NEVER;
    if (since && now - since > (supervisor->gave_up ? FURTHER_GRACE : OUTPUT_GRACE) &&
        now - supervisor->grace_end > OUTPUT_GRACE) {
        supervisor->gave_up = true;
        run->consumer.stall.give_up = true;
    }
    if (since && now - since > REVIEW_INTERVAL / 2)
        sink_thread_interrupt(&run->consumer);
    return now + REVIEW_INTERVAL;
}

static void wait_until(struct run *run, int64_t time)
{
    struct pollfd fds[] = {{run->supervisor.signal_fd, POLLIN, 0},
                           {run->supervisor.wake_fd, POLLIN, 0}};
    int64_t left = time - tw_clock_now();
    struct timespec timeout = tw_clock_to_timespec(left > 0 ? left : 0);
    eventfd_t count;

    ppoll(fds, TW_COUNT_OF(fds), time == TW_NEVER ? NULL : &timeout, NULL);
    if (fds[1].revents)
        eventfd_read(fds[1].fd, &count);
    if (fds[0].revents)
        signals_handle(run);
}

static void *supervise(void *argument)
{
    struct run *run = argument;

    run_lock(run);
    for (;;) {
        int64_t next;

        reap_command(run);
        signals_mirror_stop(run, tw_clock_now());
        if (run->supervisor.quit)
            break;
        next = time_limit_review(run, tw_clock_now());
        keep_earlier(&next, review_sources(run, tw_clock_now()));
        keep_earlier(&next, review_outputs(run, tw_clock_now()));
        run_unlock(run);
        wait_until(run, next);
        run_lock(run);
    }
    run_unlock(run);
    return NULL;
}

int supervisor_start(struct run *run)
{
    struct supervisor *supervisor = &run->supervisor;
    int error;

    signals_take_over(run);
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
        run_lock(run);
        supervisor->quit = true;
        run_wake_supervisor(run);
        run_unlock(run);
        pthread_join(supervisor->thread, NULL);
    }
    group_probe_stop(&supervisor->probe);
    time_limit_finish(&supervisor->time_limit);
    if (supervisor->signal_fd >= 0)
        close(supervisor->signal_fd);
    if (supervisor->wake_fd >= 0)
        close(supervisor->wake_fd);
}
