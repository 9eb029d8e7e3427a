#include "model/state.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>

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
    return task_files_get(&tracer->tasks.files, &tracer->procfs, thread->process->pid, thread->tid,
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
