#include "run/state.h"

#include "base/clock.h"

#include <assert.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local bool holds_lock;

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
    if (run->command.pid)
        status = WIFSIGNALED(run->command_status) ? -WTERMSIG(run->command_status)
                                                  : WEXITSTATUS(run->command_status);
    return status ? status : run->verdict;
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
}

void run_wake_supervisor(struct run *run)
{
    eventfd_write(run->supervisor.wake_fd, 1);
}

void run_begin_ending(struct run *run, int reason, int signal_number)
{
    int64_t now = clock_now();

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

bool sink_shares_stderr(const struct sink *sink)
{
    const struct stat *own = &sink->output.file.status;
    struct stat status;

    return sink->has_output && fstat(STDERR_FILENO, &status) == 0 && status.st_dev == own->st_dev &&
           status.st_ino == own->st_ino;
}
