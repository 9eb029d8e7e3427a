#include "events/forks.h"

#include "control/detach.h"
#include "control/step_aside.h"
#include "emit/send.h"
#include "proc_fields.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* How long an unknown task waits before /proc is asked instead, as its creator may be dead. */
#define EARLY_PATIENCE (500 * TW_MILLISECOND)

struct early_stop {
    struct early_stop *next;
    struct stop stop;
    int64_t expires_at;
    bool claimed;
};

static bool is_exit_stop(int status)
{
    return WIFSTOPPED(status) && status_event(status) == PTRACE_EVENT_EXIT;
}

static bool early_is_held(const struct early_stop *early)
{
    return WIFSTOPPED(early->stop.status) && !is_exit_stop(early->stop.status);
}

/* The caller frees it. */
static struct early_stop *early_take(struct tracer *tracer, pid_t tid)
{
    struct early_stop **link = &tracer->early_stops;
    while (*link && (*link)->stop.tid != tid)
        link = &(*link)->next;
    struct early_stop *early = *link;
    if (early)
        *link = early->next;
    return early;
}

void forks_keep_early(struct tracer *tracer, const struct stop *stop)
{
    pid_t tid = stop->tid;
    /* An exec or exit in its process may be waiting for this thread to go. */
    if (is_exit_stop(stop->status))
        ptrace(PTRACE_CONT, tid, 0, 0);
    struct early_stop *early = early_take(tracer, tid);
    if (!early && !(early = malloc(sizeof *early))) {
        ptrace(PTRACE_DETACH, tid, 0, 0);
        tracer_out_of_memory(tracer);
        return;
    }
    *early = (struct early_stop){tracer->early_stops, *stop, tracer->now + EARLY_PATIENCE, false};
    tracer->early_stops = early;
    tracer_tick_by(tracer, early->expires_at);
}

static bool is_tracee(pid_t tid)
{
    siginfo_t info;
    return waitid(P_PID, (id_t)tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) == 0;
}

static void send_new_child(struct tracer *tracer, const struct thread *child, pid_t ppid,
                           const struct thread *creator)
{
    tracer_begin(tracer, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD, child->tid);
    tw_build_int(tracer->builder, TW_FIELD_PPID, ppid);
    if (tracer->wanted.new_child) {
        /* The child has not run, so it has its creator's name, whose file is usually open. */
        int comm = tracer_file(tracer, creator ? creator : child, TASK_COMM);
        proc_build_comm(tracer->builder, &tracer->procfs, comm);
    }
    tracer_send(tracer);
}

/* `creator` is NULL if it is gone. */
static struct thread *add_process(struct tracer *tracer, pid_t pid, pid_t ppid,
                                  struct thread *creator)
{
    struct thread *child = tasks_add_process(&tracer->tasks, pid);
    if (!child)
        return NULL;
    if (tracer->stopping)
        child->process->departure = DEPART_RUNNING;
    send_new_child(tracer, child, ppid, creator);
    touches_fork(tracer->touches, ppid, pid);

    struct process *parent = tasks_process(&tracer->tasks, ppid);
    child->process->has_own_filter = !parent || parent->has_own_filter;
    child->process->isolated = !parent || parent->isolated;
    if (parent) {
        parent->has_forked = true;
        child->process->log = open_log_share(parent->log);
    }
    if (parent && parent->signal_for_children)
        kill(pid, parent->signal_for_children);
    if (creator && creator->cloning_tracer)
        aside_begin(tracer, creator->process, child->process);
    return child;
}

/* Queues what a task reported while it was unknown, now that `thread` stands for it. */
static void settle(struct tracer *tracer, pid_t tid, struct thread *thread,
                   struct early_stop *early)
{
    if (!thread) {
        ptrace(PTRACE_DETACH, tid, 0, 0);
        tracer_out_of_memory(tracer);
    } else if (early && is_exit_stop(early->stop.status)) {
        thread->exiting = true;
    } else if (early) {
        early->claimed = true;
        early->next = tracer->early_stops;
        tracer->early_stops = early;
        return;
    }
    free(early);
}

static void claim(struct tracer *tracer, struct thread *creator, pid_t tid, int event)
{
    if (tid <= 0 || tasks_thread(&tracer->tasks, tid) || tasks_process(&tracer->tasks, tid))
        return;
    struct early_stop *early = early_take(tracer, tid);
    bool reaped = !(early && WIFSTOPPED(early->stop.status)) && !is_tracee(tid);
    if (early && !WIFSTOPPED(early->stop.status) &&
        !reaped) { /* an earlier task with the same id */
        free(early);
        early = NULL;
    }
    /* Of a task that has come and gone, only a process is worth a word. */
    if (reaped && (!early || event == PTRACE_EVENT_CLONE)) {
        free(early);
        return;
    }
    /* The kind of event tells only which signal the child sends at its end. */
    struct process *process = creator->process;
    bool is_thread = !reaped && (tgkill(process->pid, tid, 0) == 0 || errno == EPERM);
    struct thread *child = is_thread ? tasks_add_thread(&tracer->tasks, process, tid)
                                     : add_process(tracer, tid, process->pid, creator);
    if (child)
        child->stops_at_every_call = creator->stops_at_every_call;
    if (child && !creator->clone_shares_memory)
        child->changed_flags_at = creator->changed_flags_at;
    settle(tracer, tid, child, early);
}

static int peek(pid_t tid, uint64_t address, uint64_t *word)
{
    errno = 0;
    *word = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, address, 0);
    return -errno;
}

/* An untraced child would be missed, and under the filter it could not exec. */
void forks_watch_clone(struct thread *thread, const struct call *call)
{
    /* clone3 has its flags in memory, as the first member of a struct. */
    uint64_t flags = call->args[0];
    if (call->type->kind == CALL_CLONE3 && peek(thread->tid, call->args[0], &flags) < 0) {
        thread->clone_unread = thread->process->isolated = true;
        return;
    }
    thread->cloning_tracer =
        (flags & (CLONE_UNTRACED | CLONE_VM | CLONE_THREAD)) == (CLONE_UNTRACED | CLONE_VM);
    thread->clone_shares_memory = flags & CLONE_VM;
    /* The child inherits this. Processes that share a root can change it for each other. */
    if ((flags & (CLONE_NEWNS | CLONE_NEWTIME)) ||
        (flags & (CLONE_FS | CLONE_THREAD)) == CLONE_FS ||
        (flags & (CLONE_VM | CLONE_VFORK | CLONE_THREAD)) == CLONE_VM)
        thread->process->isolated = true;
    if (!(flags & CLONE_UNTRACED))
        return;
    flags &= ~(uint64_t)CLONE_UNTRACED;
    if (call->type->kind == CALL_CLONE)
        arch_set_first_arg(thread->tid, call->abi, flags);
    else if (ptrace(PTRACE_POKEDATA, thread->tid, call->args[0], flags) == 0)
        thread->changed_flags_at = call->args[0];
}

void forks_restore_flags(struct thread *thread)
{
    uint64_t flags;
    if (thread->changed_flags_at && peek(thread->tid, thread->changed_flags_at, &flags) == 0)
        ptrace(PTRACE_POKEDATA, thread->tid, thread->changed_flags_at, flags | CLONE_UNTRACED);
    thread->changed_flags_at = 0;
}

void forks_event(struct tracer *tracer, struct thread *parent, int event)
{
    /* If it was killed, it may be at its exit stop by now, where forks_recover finds the child. */
    unsigned long tid;
    siginfo_t info;
    if (ptrace(PTRACE_GETEVENTMSG, parent->tid, 0, &tid) < 0 ||
        ptrace(PTRACE_GETSIGINFO, parent->tid, 0, &info) < 0 || info.si_code >> 8 != event)
        return;
    claim(tracer, parent, (pid_t)tid, event);
    parent->cloning_tracer = parent->clone_unread = false;
    forks_restore_flags(parent);
    thread_resume(tracer, parent, 0);
}

struct recovery {
    struct tracer *tracer;
    struct thread *parent;
    int task;
};

static void claim_children(void *context, const char *name, int number)
{
    const struct recovery *recovery = context;
    struct procfs *procfs = &recovery->tracer->procfs;
    if (procfs_local_pid(procfs, number) != recovery->parent->tid)
        return;
    char path[48];
    snprintf(path, sizeof path, "task/%s/children", name);
    char *list = procfs_read(procfs, recovery->task, path) > 0 ? strdup(procfs->text) : NULL;
    for (char *at = list; at && *at >= '0' && *at <= '9'; at += *at == ' ') {
        pid_t child = procfs_local_pid(procfs, (pid_t)strtol(at, &at, 10));
        claim(recovery->tracer, recovery->parent, child, PTRACE_EVENT_FORK);
    }
    free(list);
}

void forks_recover(struct tracer *tracer, struct thread *parent)
{
    int task = procfs_open_task(&tracer->procfs, parent->process->pid, parent->tid);
    struct recovery recovery = {tracer, parent, task};
    char name[16];
    snprintf(name, sizeof name, "%d", parent->tid);
    if (tracer->procfs.depth == 0)
        claim_children(&recovery, name, parent->tid);
    else
        procfs_each_number(task, "task", claim_children, &recovery);
    procfs_close_task(task);
}

static void adopt(struct tracer *tracer, struct early_stop *early)
{
    struct procfs *procfs = &tracer->procfs;
    int task = procfs_open_task(procfs, early->stop.tid, early->stop.tid);
    int64_t tgid = 0, ppid = 0;
    if (procfs_read(procfs, task, "status") >= 0) {
        procfs_number(procfs, "Tgid", 10, &tgid);
        procfs_number(procfs, "PPid", 10, &ppid);
    }
    procfs_close_task(task);
    struct process *process = tasks_process(&tracer->tasks, procfs_local_pid(procfs, (pid_t)tgid));
    if (process) {
        settle(tracer, early->stop.tid, tasks_add_thread(&tracer->tasks, process, early->stop.tid),
               early);
    } else if (tgkill(early->stop.tid, early->stop.tid, 0) == 0 || errno == EPERM) {
        pid_t parent = procfs_local_pid(procfs, (pid_t)ppid);
        settle(tracer, early->stop.tid, add_process(tracer, early->stop.tid, parent, NULL), early);
    } else { /* a thread that only its creator's event can place */
        early->expires_at = tracer->now + EARLY_PATIENCE;
        early->next = tracer->early_stops;
        tracer->early_stops = early;
    }
}

void forks_tick(struct tracer *tracer)
{
    for (struct early_stop **link = &tracer->early_stops; *link;) {
        struct early_stop *early = *link;
        if (early->claimed || early->expires_at > tracer->now) {
            tracer_tick_by(tracer, early->expires_at);
            link = &early->next;
            continue;
        }
        *link = early->next;
        if (early_is_held(early)) {
            adopt(tracer, early);
            link = &tracer->early_stops;
        } else {
            free(early);
        }
    }
}

bool forks_take_claimed(struct tracer *tracer, struct stop *stop)
{
    struct early_stop *early = tracer->early_stops;
    while (early && !early->claimed)
        early = early->next;
    if (!early)
        return false;
    *stop = early->stop;
    free(early_take(tracer, stop->tid));
    return true;
}

bool forks_hold_early(const struct tracer *tracer)
{
    for (const struct early_stop *early = tracer->early_stops; early; early = early->next)
        if (early_is_held(early))
            return true;
    return false;
}

void forks_finish(struct tracer *tracer)
{
    while (tracer->early_stops)
        free(early_take(tracer, tracer->early_stops->stop.tid));
}
