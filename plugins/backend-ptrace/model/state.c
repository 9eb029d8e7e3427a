#include "model/state.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define AWAIT_STEP_US 20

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

struct view tracer_view(struct tracer *tracer, const struct thread *thread, char root[PATH_MAX])
{
    struct view view = {tracer->procfs.fd, tracer_file(tracer, thread, TASK_FOLDER),
                        .isolated = thread->process->isolated};
    if (view.isolated && read_link(view.task, "root", root) && strcmp(root, "/") != 0)
        view.root = root;
    return view;
}

bool tracer_await_progress(struct tracer *tracer, const struct thread *thread, int64_t until)
{
    struct procfs *procfs = &tracer->procfs;
    if (tracer->traces_fuse_server || tw_clock_now() >= until ||
        procfs_read(procfs, tracer_file(tracer, thread, TASK_FOLDER), "stat") <= 0)
        return false;
    const char *state = procfs_stat_field(procfs->text, PROCFS_STAT_STATE);
    if (!state || !strchr("RD", *state))
        return false;
    usleep(AWAIT_STEP_US);
    return true;
}

bool tracer_sees_every_call(const struct tracer *tracer, const struct thread *thread)
{
    return !tracer->filtered || thread->stops_at_every_call;
}

bool process_suits_log(const struct process *process)
{
    return process->threads && !process->threads->next && !process->has_own_filter &&
           !process->isolated && process->departure == STAYING;
}

void tracer_out_of_memory(struct tracer *tracer)
{
    if (!tracer->error)
        tracer->error = tw_host_fail(tracer->host, -ENOMEM, "out of memory");
}
