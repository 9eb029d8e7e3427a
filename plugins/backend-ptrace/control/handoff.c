#include "control/handoff.h"

#include "emit/answers.h"
#include "emit/notices.h"
#include "sys/hook.h"

#include <tracewire/sdk/base/clock.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* At first a script may be driving the debugger, which then resumes the process within moments. */
#define FRESH_FOR  (15000 * TW_MILLISECOND)
#define FRESH_POLL (2 * TW_MILLISECOND)
#define LATER_POLL (50 * TW_MILLISECOND)

struct handoff {
    struct handoff *next;
    pid_t pid;
    int task; /* kept open, since it never comes to stand for another process with that pid */
    int64_t began;
    uint64_t request;
    struct anchor anchor;
    bool for_hook;
    bool expects_sigstop; /* another signal stopped it, so gdb will swallow one SIGSTOP */
    bool announced;       /* it has come to a stop */
    bool masked;          /* SIGCONT was blocked for it */
    bool released;
    pid_t hook; /* the running on-hit command */
    bool hook_told_to_end;
};

enum process_state { GONE, RUNNING, STOPPED, STOPPED_AND_TOLD_TO_END, DEBUGGED };

static uint64_t signal_bit(int signal_number)
{
    return UINT64_C(1) << (signal_number - 1);
}

bool status_has_termination_pending(const struct procfs *procfs)
{
    int64_t pending = 0, blocked = 0, ignored = 0;
    procfs_number(procfs, "ShdPnd", 16, &pending);
    procfs_number(procfs, "SigBlk", 16, &blocked);
    procfs_number(procfs, "SigIgn", 16, &ignored);
    uint64_t ending =
        signal_bit(SIGHUP) | signal_bit(SIGINT) | signal_bit(SIGQUIT) | signal_bit(SIGTERM);
    return (uint64_t)(pending & ~blocked & ~ignored) & ending;
}

static enum process_state look(struct tracer *tracer, const struct handoff *handoff)
{
    struct procfs *procfs = &tracer->procfs;
    if (handoff->task < 0)
        return kill(handoff->pid, 0) == 0 ? STOPPED : GONE;
    if (procfs_read(procfs, handoff->task, "status") < 0)
        return GONE;
    const char *letter = procfs_field(procfs, "State");
    int64_t debugger = 0, threads = 0;
    procfs_number(procfs, "TracerPid", 10, &debugger);
    procfs_number(procfs, "Threads", 10, &threads);
    /* A leader that ended before its threads shows nothing of them. */
    if (!letter || *letter == 'Z' || *letter == 'X')
        return threads > 1 ? STOPPED : GONE;
    if (*letter == 't')
        return DEBUGGED;
    if (*letter != 'T')
        return debugger ? STOPPED : RUNNING; /* it runs briefly while a debugger attaches */
    return status_has_termination_pending(procfs) ? STOPPED_AND_TOLD_TO_END : STOPPED;
}

/* Whether the signal is in a set of the status file just read, such as "SigBlk". */
static bool status_has_signal(const struct procfs *procfs, const char *set, int signal_number)
{
    int64_t signals = 0;
    procfs_number(procfs, set, 16, &signals);
    return (uint64_t)signals & signal_bit(signal_number);
}

/* A signal other than SIGSTOP that the thread leaves to stop it; 0 if there is none. */
static int choose_stop_signal(struct tracer *tracer, const struct thread *thread)
{
    struct procfs *procfs = &tracer->procfs;
    if (thread->next || thread->previous ||
        procfs_read_file(procfs, tracer_file(tracer, thread, TASK_STATUS)) < 0)
        return 0;
    for (int number = SIGTSTP; number <= SIGTTOU; number++)
        if (!status_has_signal(procfs, "SigBlk", number) &&
            !status_has_signal(procfs, "SigIgn", number) &&
            !status_has_signal(procfs, "SigCgt", number))
            return number;
    return 0;
}

/*
 * A signal for this very thread stops it before it runs another instruction. One for the process is
 * taken after that, so the SIGSTOP only acts if the kernel discards the other.
 */
void handoff_prepare(struct tracer *tracer, struct thread *thread)
{
    struct process *process = thread->process;
    int stop_signal = choose_stop_signal(tracer, thread);
    if (stop_signal) {
        anchor_init(&process->anchor, process->pid);
        kill(process->pid, SIGSTOP);
    }
    tgkill(process->pid, thread->tid, stop_signal ? stop_signal : SIGSTOP);
}

/* Whether that changed the mask. Seizing a stopped process returns once it is at a ptrace stop. */
static bool set_continue_blocked(pid_t pid, bool blocked)
{
    uint64_t mask;
    if (ptrace(PTRACE_SEIZE, pid, 0, 0) < 0)
        return false;
    bool changes = ptrace(PTRACE_GETSIGMASK, pid, sizeof mask, &mask) == 0 &&
                   ((mask & signal_bit(SIGCONT)) != 0) != blocked;
    if (changes) {
        mask ^= signal_bit(SIGCONT);
        ptrace(PTRACE_SETSIGMASK, pid, sizeof mask, &mask);
    }
    ptrace(PTRACE_DETACH, pid, 0, 0);
    return changes;
}

/* The process has just been seen stopped. Finds out by which signal, and acts on that. */
static void note_stop_signal(struct tracer *tracer, struct handoff *handoff)
{
    int64_t threads = 0;
    anchor_finish(&handoff->anchor);
    if (procfs_read(&tracer->procfs, handoff->task, "status") < 0)
        return;
    procfs_number(&tracer->procfs, "Threads", 10, &threads);
    handoff->expects_sigstop = status_has_signal(&tracer->procfs, "ShdPnd", SIGSTOP);
    if (handoff->expects_sigstop || threads != 1)
        return;
    handoff->masked = set_continue_blocked(handoff->pid, true);
    /* Being seized has woken it, and it is about to stop again. */
    for (int i = 0; i < 1000 && look(tracer, handoff) == RUNNING; i++)
        usleep(1000);
}

void handoff_begin(struct tracer *tracer, struct process *process)
{
    struct handoff *handoff = malloc(sizeof *handoff);
    if (!handoff) {
        kill(process->pid, SIGCONT);
        answer_detached(tracer, process->pid, process->detach_request, false);
        tracer_out_of_memory(tracer);
        return;
    }
    *handoff = (struct handoff){
        .next = tracer->handoffs,
        .pid = process->pid,
        .task = procfs_open_task(&tracer->procfs, process->pid, process->pid),
        .request = process->detach_request,
        .began = tracer->now,
        .anchor = process->anchor,
        .for_hook = process->for_hook,
    };
    process->anchor = (struct anchor){0};
    tracer->handoffs = handoff;
}

/* Ends the stop. If a debugger has the process, it stays where it is until that resumes it. */
static void release(struct tracer *tracer, struct handoff *handoff)
{
    enum process_state state = handoff->released ? GONE : look(tracer, handoff);
    bool resend = state == DEBUGGED && handoff->expects_sigstop &&
                  status_has_signal(&tracer->procfs, "SigPnd", SIGSTOP);
    handoff->released = true;
    if (handoff->masked && (state == STOPPED || state == STOPPED_AND_TOLD_TO_END))
        set_continue_blocked(handoff->pid, false);
    if (state != GONE && !(state == RUNNING && handoff->announced))
        kill(handoff->pid, SIGCONT);
    if (resend)
        tgkill(handoff->pid, handoff->pid, SIGSTOP);
    anchor_finish(&handoff->anchor);
}

static void handoff_end(struct tracer *tracer, struct handoff **link)
{
    struct handoff *handoff = *link;
    release(tracer, handoff);
    if (!handoff->announced)
        answer_detached(tracer, handoff->pid, handoff->request, false);
    *link = handoff->next;
    procfs_close_task(handoff->task);
    free(handoff);
}

/*
 * Only now may a debugger attach: earlier, it would meet the SIGSTOP as a second stop. Returns
 * whether anyone is going to take the process.
 */
static bool announce(struct tracer *tracer, struct handoff *handoff)
{
    pid_t pid = handoff->pid;
    note_stop_signal(tracer, handoff);
    handoff->announced = true;
    answer_detached(tracer, pid, handoff->request, true);
    tw_source_flush(tracer->host);
    if (handoff->for_hook) {
        pid_t hook = hook_spawn(tracer->settings.on_hit, &tracer->hook_streams, pid);
        if (hook < 0)
            notice_warn(tracer, pid, "cannot run the on-hit command: %s", strerror(-hook));
        else
            handoff->hook = hook;
        return hook > 0;
    }
    if (!handoff->request)
        notice_warn(tracer, pid,
                    "stopped at a breakpoint: attach with `gdb -p %d`, or go on with "
                    "`kill -CONT %d`",
                    pid, pid);
    return true;
}

/* Whether it still needs watching. */
static bool watch(struct tracer *tracer, struct handoff *handoff)
{
    if (handoff->hook && tracer->stopping && !handoff->hook_told_to_end)
        handoff->hook_told_to_end = kill(handoff->hook, SIGTERM) == 0;
    if (handoff->released)
        return handoff->hook != 0;

    enum process_state state = look(tracer, handoff);
    bool abandoned = handoff->request && tw_host_query(tracer->host, TW_QUERY_HAS_CONTROLLER) <= 0;
    bool keep = !tracer->stopping && !abandoned &&
                (state == STOPPED || (state == RUNNING && !handoff->announced));
    if (keep && state == STOPPED && !handoff->announced)
        keep = announce(tracer, handoff);
    if (!keep)
        release(tracer, handoff);
    return keep || handoff->hook;
}

void handoff_tick(struct tracer *tracer)
{
    for (struct handoff **link = &tracer->handoffs; *link;) {
        struct handoff *handoff = *link;
        if (!watch(tracer, handoff)) {
            handoff_end(tracer, link);
            continue;
        }
        bool fresh = tracer->now < handoff->began + FRESH_FOR;
        if (!handoff->released)
            tracer_tick_by(tracer, tracer->now + (fresh ? FRESH_POLL : LATER_POLL));
        link = &handoff->next;
    }
}

bool handoff_hook_ended(struct tracer *tracer, pid_t pid, int status)
{
    struct handoff **link = &tracer->handoffs;
    while (*link && (*link)->hook != pid)
        link = &(*link)->next;
    if (!*link)
        return false;
    if (WIFEXITED(status) && WEXITSTATUS(status) && !tracer->stopping)
        notice_warn(tracer, (*link)->pid, "the on-hit command exited with status %d",
                    WEXITSTATUS(status));
    handoff_end(tracer, link);
    tracer_tick_by(tracer, tracer->now);
    return true;
}

bool handoff_hook_busy(const struct tracer *tracer)
{
    for (const struct handoff *handoff = tracer->handoffs; handoff; handoff = handoff->next)
        if (handoff->for_hook)
            return true;
    size_t cursor = 0;
    for (const struct process *each; (each = tasks_next_process(&tracer->tasks, &cursor));)
        if (each->for_hook)
            return true;
    return false;
}

size_t handoff_signal(struct tracer *tracer, pid_t pid, int signal_number)
{
    size_t count = 0;
    for (const struct handoff *handoff = tracer->handoffs; handoff; handoff = handoff->next)
        if ((!pid || handoff->pid == pid) && look(tracer, handoff) != GONE)
            count += kill(handoff->pid, signal_number) == 0;
    return count;
}

void handoff_finish(struct tracer *tracer)
{
    while (tracer->handoffs)
        handoff_end(tracer, &tracer->handoffs);
}
