#include "runtime/control/state.h"

#include <tracewire/sdk/base/clock.h>

#include <assert.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#define EXIT_TIMED_OUT 124

static _Thread_local bool holds_lock;
static _Thread_local struct sink_thread *current_thread;

void run_lock(struct run *run)
{
    assert(!holds_lock);
    pthread_mutex_lock(&run->lock);
    holds_lock = true;
}

void run_unlock(struct run *run)
{
    assert(holds_lock);
    holds_lock = false;
    pthread_mutex_unlock(&run->lock);
}

bool run_is_locked(void)
{
    return holds_lock;
}

int run_status(const struct run *run)
{
    int status = 0;

    if (run->failed)
        return TW_EXIT_FAILURE;
    if (run->timed_out)
        return EXIT_TIMED_OUT;
    if (run->command.pid)
        status = WIFSIGNALED(run->command_status) ? -WTERMSIG(run->command_status)
                                                  : WEXITSTATUS(run->command_status);
    if (status || run->verdict_fails)
        return status ? status : 1;
    return run->verdict_is_unknown ? TW_EXIT_FAILURE : 0;
}

bool run_has_live_command(const struct run *run)
{
    assert(run_is_locked());
    return run->command.pid && !run->command_ended;
}

void run_review_permit(struct run *run)
{
    enum exec_state exec;
    enum permit all;

    if (run->permit != PERMIT_PENDING)
        return;
    exec = run->awaits_exec ? command_exec_state(&run->command) : EXEC_DONE;
    all = exec == EXEC_DONE ? PERMIT_GIVEN : exec == EXEC_FAILED ? PERMIT_REFUSED : PERMIT_PENDING;
    for (size_t i = 0; i < run->source_count && all != PERMIT_REFUSED; i++) {
        enum permit one = run->sources[i].permit;

        if (one != PERMIT_GIVEN && !source_is_backend(&run->sources[i]))
            all = one;
    }
    run->awaits_exec = exec == EXEC_PENDING && all == PERMIT_PENDING;
    run->permit = all;
    if (all != PERMIT_PENDING)
        run_wake_sinks(run, 0);
}

void run_wake_supervisor(struct run *run)
{
    eventfd_write(run->supervisor.wake_fd, 1);
}

void run_begin_ending(struct run *run, int reason, int signal_number)
{
    int64_t now = tw_clock_now();

    assert(run_is_locked());
    run->cut_short = true;
    run->supervisor.end_reason = reason;
    run->supervisor.end_signal = signal_number;
    if (run->supervisor.grace_end < now)
        run->supervisor.grace_end = now;
    run_wake_supervisor(run);
}

bool source_is_backend(const struct source *source)
{
    return source->host->plugin->role == TW_ROLE_BACKEND;
}

struct source *run_backend(const struct run *run)
{
    for (size_t i = 0; i < run->source_count; i++) {
        if (source_is_backend(&run->sources[i]))
            return &run->sources[i];
    }
    return NULL;
}

void source_wake(struct source *source)
{
    assert(run_is_locked());
    source->must_wake = true;
    run_wake_supervisor(source->run);
}

void source_stop(struct source *source, int reason, int signal_number)
{
    assert(run_is_locked());
    if (source->stopping)
        return;
    source->stop_reason = reason;
    source->stopping = signal_number ? signal_number : SIGTERM;
    source_wake(source);
}

void run_insist(struct run *run)
{
    assert(run_is_locked());
    for (size_t i = 0; i < run->source_count; i++) {
        struct source *source = &run->sources[i];

        if (source->stopping && (source->host->plugin->flags & TW_SOURCE_HOLDS_TRACEES)) {
            source->stop_reason = TW_STOP_INSISTED;
            source_wake(source);
        }
    }
}

int sink_thread_init(struct sink_thread *thread, struct run *run, struct channel *channel)
{
    thread->run = run;
    thread->channel = channel;
    thread->unflushed = true;
    thread->polled_at = thread->flushed_at = tw_clock_now();
    /* Room for the channel and the command, so that polling those cannot fail. */
    if (TW_ARRAY_ADD(&thread->polled, (struct pollfd){0}) < 0)
        return -ENOMEM;
    return TW_ARRAY_ADD(&thread->polled, (struct pollfd){0});
}

void sink_thread_finish(struct sink_thread *thread)
{
    TW_ARRAY_FINISH(&thread->sinks);
    TW_ARRAY_FINISH(&thread->polled);
}

void sink_thread_enter(struct sink_thread *thread)
{
    struct run *run = (thread ? thread : current_thread)->run;

    run_lock(run);
    if (current_thread && pthread_equal(current_thread->id, pthread_self()))
        current_thread->is_running = false;
    if (thread) {
        thread->id = pthread_self();
        thread->is_running = true;
    }
    current_thread = thread;
    run_unlock(run);
}

struct sink_thread *sink_thread_current(void)
{
    return current_thread;
}

void sink_thread_interrupt(struct sink_thread *thread)
{
    assert(run_is_locked());
    if (thread->is_running)
        pthread_kill(thread->id, WAKE_SIGNAL);
}

void run_wake_sinks(struct run *run, unsigned signals)
{
    run->consumer.signals |= signals;
    channel_wake(&run->channel);
    for (size_t i = 0; i < run->sink_count; i++) {
        if (run->sinks[i].queue) {
            run->sinks[i].thread->signals |= signals;
            channel_wake(run->sinks[i].thread->channel);
        }
    }
}
