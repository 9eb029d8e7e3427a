/*
 * Processes that were detached and stopped for a debugger: running the on-hit command on them, and
 * seeing that none stays stopped once nobody wants it.
 *
 * A debugger that attaches to a stopped process meets two stops: that one, and the SIGSTOP that
 * attaching sends. A SIGCONT from here, as soon as it has attached, cancels the second. The process
 * has SIGCONT blocked by then, or the debugger would stop for that instead.
 */
#include "tracer.h"

#include "hook.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* At first a script may be driving the debugger, which then resumes the process within moments. */
#define FRESH_FOR  (15000 * MILLISECONDS)
#define FRESH_POLL (2 * MILLISECONDS)
#define LATER_POLL (50 * MILLISECONDS)

struct handoff {
    struct handoff *next;
    pid_t pid;
    int task; /* kept open, since it never comes to stand for another process with that pid */
    int64_t began;
    uint64_t request;
    bool for_hook;
    bool announced; /* it has come to a stop */
    bool masked;    /* SIGCONT was blocked for it */
    bool released;
    pid_t hook; /* the running on-hit command */
    bool hook_told_to_end;
};

enum sighting { GONE, RUNNING, STOPPED, STOPPED_AND_TOLD_TO_END, DEBUGGED };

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

static enum sighting look(struct tracer *tracer, const struct handoff *handoff)
{
    struct procfs *procfs = &tracer->procfs;
    if (handoff->task < 0)
        return kill(handoff->pid, 0) == 0 ? STOPPED : GONE;
    if (procfs_read(procfs, handoff->task, "status") < 0)
        return GONE;
    const char *state = procfs_field(procfs, "State");
    int64_t debugger = 0, threads = 0;
    procfs_number(procfs, "TracerPid", 10, &debugger);
    procfs_number(procfs, "Threads", 10, &threads);
    /* A leader that ended before its threads shows nothing of them. */
    if (!state || *state == 'Z' || *state == 'X')
        return threads > 1 ? STOPPED : GONE;
    if (*state == 't')
        return DEBUGGED;
    if (*state != 'T')
        return debugger ? STOPPED : RUNNING; /* it runs briefly while a debugger attaches */
    return status_has_termination_pending(procfs) ? STOPPED_AND_TOLD_TO_END : STOPPED;
}

/* Whether that changed the stopped thread's mask. */
static bool set_continue_blocked(pid_t tid, bool blocked)
{
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) < 0 ||
        ((mask & signal_bit(SIGCONT)) != 0) == blocked)
        return false;
    mask ^= signal_bit(SIGCONT);
    return ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask) == 0;
}

void handoff_prepare(struct thread *thread)
{
    struct process *process = thread->process;
    if (!thread->next && !thread->previous)
        process->continue_masked = set_continue_blocked(thread->tid, true);
    /* Sent to this very thread, so that it stops before it runs another instruction. */
    tgkill(process->pid, thread->tid, SIGSTOP);
}

/* Seizing a stopped process returns once it is at a ptrace stop. */
static void unmask(pid_t pid)
{
    if (ptrace(PTRACE_SEIZE, pid, 0, 0) < 0)
        return;
    set_continue_blocked(pid, false);
    ptrace(PTRACE_DETACH, pid, 0, 0);
}

void handoff_begin(struct tracer *tracer, const struct process *process)
{
    struct handoff *handoff = malloc(sizeof *handoff);
    if (!handoff) {
        kill(process->pid, SIGCONT);
        requests_send_detached(tracer, process->pid, process->detach_request, false);
        tracer_out_of_memory(tracer);
        return;
    }
    *handoff = (struct handoff){
        .next = tracer->handoffs,
        .pid = process->pid,
        .task = procfs_open_task(&tracer->procfs, process->pid, process->pid),
        .request = process->detach_request,
        .began = tracer->now,
        .masked = process->continue_masked,
        .for_hook = process->for_hook,
    };
    tracer->handoffs = handoff;
}

/* Ends the stop. If a debugger has the process, it stays where it is until that resumes it. */
static void release(struct tracer *tracer, struct handoff *handoff)
{
    enum sighting sighting = handoff->released ? GONE : look(tracer, handoff);
    handoff->released = true;
    if (handoff->masked && (sighting == STOPPED || sighting == STOPPED_AND_TOLD_TO_END))
        unmask(handoff->pid);
    if (sighting != GONE && !(sighting == RUNNING && handoff->announced))
        kill(handoff->pid, SIGCONT);
}

static void handoff_end(struct tracer *tracer, struct handoff **link)
{
    struct handoff *handoff = *link;
    release(tracer, handoff);
    if (!handoff->announced)
        requests_send_detached(tracer, handoff->pid, handoff->request, false);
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
    handoff->announced = true;
    requests_send_detached(tracer, pid, handoff->request, true);
    tw_source_flush(tracer->host);
    if (handoff->for_hook) {
        int error = hook_spawn(tracer->settings.on_hit, pid, &handoff->hook);
        if (error)
            notice_warn(tracer, pid, "cannot run the on-hit command: %s", strerror(error));
        return !error;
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

    enum sighting sighting = look(tracer, handoff);
    bool abandoned = handoff->request && tw_host_query(tracer->host, TW_QUERY_HAS_CONTROLLER) <= 0;
    bool keep = !tracer->stopping && !abandoned &&
                (sighting == STOPPED || (sighting == RUNNING && !handoff->announced));
    if (keep && sighting == STOPPED && !handoff->announced)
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
