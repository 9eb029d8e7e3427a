#include "stops.h"

#include "control/detach.h"
#include "control/handoff.h"
#include "control/step_aside.h"
#include "emit/notices.h"
#include "emit/send.h"
#include "events/exec_call.h"
#include "events/exits.h"
#include "events/forks.h"
#include "events/own_filter.h"
#include "fast/leave.h"
#include "fast/logs.h"
#include "fast/setup.h"
#include "sys/filter.h"
#include "touch/touch_call.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSCALL_TRAP (SIGTRAP | 0x80)

static void on_call_start(struct tracer *tracer, struct thread *thread, const struct call *call)
{
    switch (call->type->kind) {
    case CALL_EXEC:
        if (call_arg(call, call->type->flags) & TOUCH_AT_EXECVE_CHECK) /* it runs nothing */
            break;
        exec_enter(tracer, thread, call);
        return;
    case CALL_OTHER:
    case CALL_SOCKET_ERROR:
        break;
    case CALL_ISOLATE:
        thread->process->isolated = true;
        break;
    case CALL_CLONE:
    case CALL_CLONE3:
        forks_watch_clone(thread, call);
        break;
    case CALL_PTRACE:
        if (call->args[0] == PTRACE_TRACEME || call->args[0] == PTRACE_SEIZE)
            notice_nested_tracer(tracer, thread->process);
        break;
    case CALL_SECCOMP:
    case CALL_PRCTL:
        own_filter_watch(tracer, thread, call);
        break;
    }
    /* A departing thread is detached now, since the call might never return. */
    if (thread->process->departure == STAYING)
        touch_enter(tracer, thread, call);
    thread_resume(tracer, thread, 0);
}

static void on_call_return(struct tracer *tracer, struct thread *thread, int result)
{
    if (call_is_restarted(result))
        pending_exec_finish(&thread->exec);
    if (thread->exec.passed) {
        exec_return(tracer, thread, result);
        return;
    }
    if (thread->clone_unread && result > 0)
        notice_process(tracer, thread->process->pid, "untraced",
                       " started a child that is not traced");
    thread->clone_unread = false;
    if (thread->touch) {
        bool could_be_logged = setup_could_log(thread->touch, result);
        logs_report_overtaken(tracer, thread->touch);
        touch_return(tracer, thread, result);
        if (could_be_logged)
            setup_count_open(tracer, thread);
    }
    thread_resume(tracer, thread, 0);
}

static void on_call(struct tracer *tracer, struct thread *thread)
{
    struct __ptrace_syscall_info info = {0};
    struct call call;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info) < 0 && errno != ESRCH) {
        tracer->error = tw_host_fail(tracer->host, -ENOSYS,
                                     "needs PTRACE_GET_SYSCALL_INFO, which this kernel lacks");
        pending_exec_finish(&thread->exec);
        thread_resume(tracer, thread, 0);
        return;
    }
    if (thread->setup.step) {
        if (info.op == PTRACE_SYSCALL_INFO_EXIT)
            setup_continue(tracer, thread, info.exit.rval);
        thread_resume(tracer, thread, 0);
        return;
    }
    thread_release_signals(thread);
    switch (info.op) {
    case PTRACE_SYSCALL_INFO_SECCOMP:
        calls_decode(&tracer->calls, &call, info.arch, info.seccomp.nr, info.seccomp.args);
        bool ours = info.seccomp.ret_data == FILTER_MARK;
        if (!ours)
            arch_fail_call(thread->tid, -ENOSYS); /* what its own filter gives without a tracer */
        if (!thread->entry_seen && (ours || call.type->kind == CALL_EXEC))
            on_call_start(tracer, thread, &call);
        else
            thread_resume(tracer, thread, 0);
        break;
    case PTRACE_SYSCALL_INFO_ENTRY:
        calls_decode(&tracer->calls, &call, info.arch, info.entry.nr, info.entry.args);
        if (call.type->kind != CALL_EXEC)
            exec_search_finish(&thread->search);
        thread->entry_seen = tracer_sees_every_call(tracer, thread);
        if (thread->entry_seen)
            on_call_start(tracer, thread, &call);
        else /* it was stopped only to see whether it would try another exec */
            thread_resume(tracer, thread, 0);
        break;
    case PTRACE_SYSCALL_INFO_EXIT:
        thread->entry_seen = false;
        on_call_return(tracer, thread, (int)info.exit.rval);
        break;
    default: /* it was killed, and wait has the next word */
        break;
    }
}

/* The caller of a successful exec takes over its leader's id, and the leader just vanishes. */
static struct thread *find_exec_caller(struct tracer *tracer, pid_t pid)
{
    struct thread *leader = tasks_thread(&tracer->tasks, pid);
    if (leader && !leader->next && !leader->previous)
        return leader;
    unsigned long former_tid = 0;
    ptrace(PTRACE_GETEVENTMSG, pid, 0, &former_tid);
    struct thread *caller = tasks_thread(&tracer->tasks, (pid_t)former_tid);
    if (!caller || caller == leader || caller->process->pid != pid)
        return leader;
    if (leader)
        exits_thread_gone(tracer, leader);
    if (tasks_make_leader(&tracer->tasks, caller) < 0)
        tracer_out_of_memory(tracer);
    return caller;
}

static void set_job_stopped(struct tracer *tracer, struct process *process, int signal_number)
{
    if (process->job_stopped == (signal_number != 0))
        return;
    process->job_stopped = signal_number != 0;
    if (process->pid == tracer->root.pid && !tracer->root.ended)
        tracer_root_stopped(tracer, signal_number);
}

/* SIGTRAP stands for a thread's first stop, an interrupt, or the end of a stop by job control. */
static void on_trap(struct tracer *tracer, struct thread *thread, int signal_number)
{
    struct process *process = thread->process;
    if (process->checks && aside_holds_checker(tracer, process))
        return;
    bool job_stop = signal_number != SIGTRAP && process->departure == STAYING;
    if (job_stop || thread->listening)
        set_job_stopped(tracer, process, job_stop ? signal_number : 0);
    thread->listening = job_stop;
    if (job_stop) {
        ptrace(PTRACE_LISTEN, thread->tid, 0, 0);
        return;
    }
    bool may_exec_soon = process->departure == STAYING && thread->tid == process->pid;
    thread_resume(tracer, thread, 0);
    if (may_exec_soon)
        exec_expect(tracer, thread);
}

static void on_stop(struct tracer *tracer, struct thread *thread, int event, int signal_number)
{
    thread->process->usage.stops++;
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE) {
        forks_event(tracer, thread, event);
        return;
    }
    thread->process->signal_for_children = 0;
    forks_restore_flags(thread);
    if (leave_stub(tracer, thread, event, signal_number)) {
        thread_resume(tracer, thread, 0);
        return;
    }
    if (event == PTRACE_EVENT_SECCOMP || signal_number == SYSCALL_TRAP)
        on_call(tracer, thread);
    else if (event == PTRACE_EVENT_EXEC)
        exec_return(tracer, thread, 0);
    else if (event == PTRACE_EVENT_EXIT)
        exits_stop(tracer, thread);
    else if (event == PTRACE_EVENT_STOP)
        on_trap(tracer, thread, signal_number);
    else
        thread_resume(tracer, thread, signal_number);
}

static void on_end(struct tracer *tracer, const struct stop *stop)
{
    pid_t tid = stop->tid;
    int status = stop->status;
    /* The kernel reports a leader only after all its threads. */
    struct process *process = tasks_process(&tracer->tasks, tid);
    struct thread *thread = tasks_thread(&tracer->tasks, tid);
    if (process) {
        exits_process_gone(tracer, process, status, &stop->usage);
    } else if (thread) {
        process = thread->process;
        exits_thread_gone(tracer, thread);
        detach_progress(tracer, process);
    } else if (tid == tracer->root.pid && !tracer->root.ended) {
        tracer_root_ended(tracer, status);
    } else if (!handoff_hook_ended(tracer, tid, status)) {
        forks_keep_early(tracer, stop);
    }
}

void stops_dispatch(struct tracer *tracer, const struct stop *stop)
{
    pid_t tid = stop->tid;
    int status = stop->status;
    logs_report(tracer);
    if (!WIFSTOPPED(status)) {
        on_end(tracer, stop);
        return;
    }
    int event = status_event(status);
    struct thread *thread = event == PTRACE_EVENT_EXEC ? find_exec_caller(tracer, tid)
                                                       : tasks_thread(&tracer->tasks, tid);
    if (thread)
        on_stop(tracer, thread, event, WSTOPSIG(status));
    else
        forks_keep_early(tracer, stop);
}
