#include "control/step_aside.h"

#include "control/attach.h"
#include "control/detach.h"
#include "emit/notices.h"

void aside_begin(struct tracer *tracer, struct process *process, struct process *checker)
{
    if (process->departure != STAYING)
        return;
    process->checker = checker->pid;
    checker->checks = process->pid;
    if (process->threads->next && !tracer->filtered)
        notice_process(tracer, process->pid, HIDDEN_BY_DETACH,
                       " has threads that run untraced for a moment before its leak check");
    detach_begin(tracer, process, DEPART_ASIDE);
}

bool aside_holds_checker(struct tracer *tracer, struct process *checker)
{
    const struct process *process = tasks_process(&tracer->tasks, checker->checks);
    checker->checker_waits = process && process->checker == checker->pid;
    return checker->checker_waits;
}

struct rejoin {
    struct tracer *tracer;
    struct process *process;
    bool found_more;
};

static void rejoin_thread(void *context, pid_t tid)
{
    struct rejoin *rejoin = context;
    struct tracer *tracer = rejoin->tracer;
    if (tasks_thread(&tracer->tasks, tid) || attach_thread(tracer, tid) < 0)
        return;
    if (tasks_add_thread(&tracer->tasks, rejoin->process, tid))
        rejoin->found_more = true;
    else
        tracer_out_of_memory(tracer);
}

struct process *aside_end(struct tracer *tracer, struct process *checker)
{
    struct process *process = tasks_process(&tracer->tasks, checker->checks);
    checker->checks = 0;
    checker->checker_waits = false;
    if (!process || process->departure != DEPART_ASIDE)
        return NULL;
    process->departure = STAYING;
    process->partly_detached = false;
    process->checker = 0;

    struct rejoin rejoin = {tracer, process, false};
    rejoin_thread(&rejoin, process->pid);
    int task = procfs_open_task(&tracer->procfs, process->pid, process->pid);
    do { /* a thread that is not yet seized may start another */
        rejoin.found_more = false;
        procfs_each_thread(&tracer->procfs, task, rejoin_thread, &rejoin);
    } while (rejoin.found_more);
    procfs_close_task(task);
    return tasks_thread(&tracer->tasks, process->pid) ? NULL : process;
}
