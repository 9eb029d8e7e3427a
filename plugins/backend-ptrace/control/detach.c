#include "control/detach.h"

#include "control/handoff.h"
#include "emit/answers.h"
#include "emit/notices.h"
#include "model/held.h"
#include "sys/arch.h"

#include <stdlib.h>
#include <sys/ptrace.h>

void thread_hold_signals(struct thread *thread)
{
    uint64_t all = UINT64_MAX;
    if (!thread->signals_held)
        ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof all, &thread->signal_mask);
    ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof all, &all);
    thread->signals_held = true;
}

void thread_release_signals(struct thread *thread)
{
    if (thread->signals_held)
        ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof thread->signal_mask, &thread->signal_mask);
    thread->signals_held = false;
}

static void complete(struct tracer *tracer, struct process *process)
{
    if (tracer->stopping)
        name_list_add(tracer, &tracer->left_running, process->pid);
    else
        notice_process(tracer, process->pid, HIDDEN_BY_DETACH,
                       tracer->filtered
                           ? " was detached under the seccomp filter, so its execs and the other "
                             "calls that were being recorded fail with ENOSYS"
                           : " was detached, so what it does next is not in the trace");
    touches_exit(tracer->touches, process->pid, tracer->now);
    if (process->departure == DEPART_STOPPED)
        handoff_begin(tracer, process);
    else
        answer_detached(tracer, process->pid, process->detach_request, false);
    tasks_remove_process(&tracer->tasks, process);
    tracer_tick_by(tracer, tracer->now);
}

void detach_progress(struct tracer *tracer, struct process *process)
{
    if (!process->partly_detached)
        return;
    for (const struct thread *thread = process->threads; thread; thread = thread->next)
        if (!thread->exiting)
            return;
    detach_release_checker(tracer, process);
    if (process->departure != DEPART_ASIDE)
        complete(tracer, process);
}

static void detach_thread(struct tracer *tracer, struct thread *thread, int signal_number)
{
    struct process *process = thread->process;
    thread_release_signals(thread);
    if (process->log)
        open_log_retire(process->log);
    if (process->departure == DEPART_STOPPED && !process->partly_detached)
        handoff_prepare(tracer, thread);
    if (ptrace(PTRACE_DETACH, thread->tid, 0, (long)signal_number) < 0)
        return;
    process->partly_detached = true;
    tasks_remove_thread(&tracer->tasks, thread);
    detach_progress(tracer, process);
}

static enum __ptrace_request choose_next_stop(const struct tracer *tracer, struct thread *thread)
{
    /* Only a failed exec needs the stop at its return: a successful one has an event. */
    bool to_return = thread->exec.passed || thread->touch || thread->changed_flags_at ||
                     thread->clone_unread || thread->setup.step;
    bool every_call = tracer_sees_every_call(tracer, thread) || thread->search.context;
    bool to_next_call = to_return || (every_call && !thread->exiting);
    thread->entry_seen &= to_next_call;
    return to_next_call ? PTRACE_SYSCALL : PTRACE_CONT;
}

void thread_resume(struct tracer *tracer, struct thread *thread, int signal_number)
{
    struct process *process = thread->process;
    if (process->departure != STAYING && !thread->exec.passed && !thread->setup.step &&
        !thread->exiting) {
        detach_thread(tracer, thread, signal_number);
        return;
    }
    enum __ptrace_request request = choose_next_stop(tracer, thread);
    if (process->log && process->log->owner == process)
        open_log_switch(process->log, request == PTRACE_CONT && process->log->users == 1 &&
                                          process_suits_log(process));
    ptrace(request, thread->tid, 0, (long)signal_number);
}

void detach_release_checker(struct tracer *tracer, struct process *process)
{
    struct process *checker = tasks_process(&tracer->tasks, process->checker);
    process->checker = 0;
    if (checker && checker->checker_waits) {
        checker->checker_waits = false;
        thread_resume(tracer, checker->threads, 0);
    }
}

void detach_begin(struct tracer *tracer, struct process *process, enum departure departure)
{
    pid_t pid = process->pid;
    process->departure = departure;
    for (const struct thread *thread = process->threads; thread; thread = thread->next)
        if (!thread->exec.passed) /* else it stops soon, and an interrupt would restart the exec */
            ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);

    for (struct thread *held; process && (held = held_take(tracer, process));) {
        /* Before the exec, a debugger should find the old program with the call still to make. */
        if (held->exec.passed && departure == DEPART_STOPPED) {
            arch_rewind_call(held->tid);
            pending_exec_finish(&held->exec);
        }
        thread_resume(tracer, held, 0);
        process = tasks_process(&tracer->tasks, pid);
    }
    if (process)
        detach_progress(tracer, process);
}

void detach_everything(struct tracer *tracer)
{
    /* A departure that completes at once takes its process out of the table, so walk a copy. */
    size_t count = 0, cursor = 0;
    pid_t *pids = calloc(tracer->tasks.processes.count + 1, sizeof *pids);
    if (!pids) {
        tracer_out_of_memory(tracer);
        return;
    }
    for (struct process *process; (process = tasks_next_process(&tracer->tasks, &cursor));)
        pids[count++] = process->pid;
    for (size_t i = 0; i < count; i++) {
        struct process *process = tasks_process(&tracer->tasks, pids[i]);
        if (process && process->departure != DEPART_STOPPED)
            detach_begin(tracer, process, DEPART_RUNNING);
    }
    free(pids);
}
