/*
 * Making room for LeakSanitizer, which halts a process's threads by tracing them from a checker
 * that it clones with CLONE_VM | CLONE_UNTRACED.
 *
 * The checker is traced all the same, and kept at its first stop until the process is detached. At
 * the checker's exit stop the process is still waiting for it, and is seized again before it goes
 * on.
 */
#include "tracer.h"

#include <sched.h>

void aside_watch_clone(struct thread *thread, const struct call *call)
{
    uint64_t flags = call->args[0];
    thread->cloning_tracer =
        (flags & (CLONE_UNTRACED | CLONE_VM | CLONE_THREAD)) == (CLONE_UNTRACED | CLONE_VM);
    /* Any untraced child would be missed, and under the filter it could not exec. */
    if (flags & CLONE_UNTRACED)
        arch_set_first_arg(thread->tid, call->abi, flags & ~(uint64_t)CLONE_UNTRACED);
}

void aside_begin(struct tracer *tracer, struct process *process, struct process *checker)
{
    if (process->departure != STAYING)
        return;
    process->checker = checker->pid;
    checker->checks = process->pid;
    detach_begin(tracer, process, DEPART_ASIDE);
}

bool aside_holds_checker(struct tracer *tracer, struct process *checker)
{
    const struct process *process = tasks_process(&tracer->tasks, checker->checks);
    checker->checker_waits = process && process->checker == checker->pid;
    return checker->checker_waits;
}

void aside_release_checker(struct tracer *tracer, struct process *process)
{
    struct process *checker = tasks_process(&tracer->tasks, process->checker);
    process->checker = 0;
    if (checker && checker->checker_waits) {
        checker->checker_waits = false;
        thread_resume(tracer, checker->threads, 0);
    }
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

void aside_end(struct tracer *tracer, struct process *checker)
{
    struct process *process = tasks_process(&tracer->tasks, checker->checks);
    checker->checks = 0;
    checker->checker_waits = false;
    if (!process || process->departure != DEPART_ASIDE)
        return;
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
    if (!tasks_thread(&tracer->tasks, process->pid))
        exits_process_gone(tracer, process, 0, NULL);
}
