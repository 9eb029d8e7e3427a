#include "model/state.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <poll.h>

#define SPIN_TIME (20 * TW_MICROSECOND)

/* The lock is mostly held for less time than it takes to wake a sleeper. */
static void await_lock(pthread_mutex_t *lock)
{
    for (int64_t until = tw_clock_now() + SPIN_TIME; tw_clock_now() < until;)
        if (pthread_mutex_trylock(lock) == 0)
            return;
    pthread_mutex_lock(lock);
}

void tracer_lock(struct tracer *tracer, struct lane *lane)
{
    if (pthread_mutex_trylock(&tracer->lock) != 0)
        await_lock(&tracer->lock);
    tracer->lane = lane;
}

struct lane *tracer_unlock(struct tracer *tracer)
{
    struct lane *lane = tracer->lane;
    pthread_mutex_unlock(&tracer->lock);
    return lane;
}

void tracer_sleep(struct tracer *tracer, int64_t duration)
{
    struct lane *lane = tracer_unlock(tracer);
    poll(NULL, 0, (int)(duration / TW_MILLISECOND));
    tracer_lock(tracer, lane);
    tracer->now = tw_clock_now();
}

void tracer_tick_by(struct tracer *tracer, int64_t time)
{
    if (time >= tracer->tick_at)
        return;
    tracer->tick_at = time;
    int64_t delay = time > tracer->now ? time - tracer->now : 0;
    tw_source_wake_after(tracer->host, (int)((delay + TW_MILLISECOND - 1) / TW_MILLISECOND));
}

int tracer_file(struct tracer *tracer, const struct thread *thread, enum task_file file)
{
    return task_files_get(&tracer->lane->files, &tracer->procfs, thread->process->pid, thread->tid,
                          file);
}

bool tracer_sees_every_call(const struct tracer *tracer, const struct thread *thread)
{
    return !tracer->filtered || thread->stops_at_every_call || thread->stdout_is_stderr;
}

void tracer_out_of_memory(struct tracer *tracer)
{
    if (!tracer->error)
        tracer->error = tw_host_fail(tracer->host, -ENOMEM, "out of memory");
}
