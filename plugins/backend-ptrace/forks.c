/*
 * Taking in new threads and processes.
 *
 * A new task's first stop and its creator's event reach wait in either order. A task seen first is
 * a stray: it stays stopped until the event says whose it is, so its link is right from the start.
 */
#include "tracer.h"

#include "proc_fields.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* How long a stray waits before /proc is asked instead, for a creator killed before its event. */
#define STRAY_PATIENCE (500 * MILLISECONDS)

struct stray {
    struct stray *next;
    pid_t tid;
    int status;
    struct rusage usage;
    int64_t expires_at;
};

static bool is_exit_stop(int status)
{
    return WIFSTOPPED(status) && status >> 16 == PTRACE_EVENT_EXIT;
}

static bool stray_is_held(const struct stray *stray)
{
    return WIFSTOPPED(stray->status) && !is_exit_stop(stray->status);
}

/* The caller frees it. */
static struct stray *stray_take(struct tracer *tracer, pid_t tid)
{
    struct stray **link = &tracer->strays;
    while (*link && (*link)->tid != tid)
        link = &(*link)->next;
    struct stray *stray = *link;
    if (stray)
        *link = stray->next;
    return stray;
}

void forks_keep_stray(struct tracer *tracer, pid_t tid, int status, const struct rusage *usage)
{
    /* An exec or exit in its process may be waiting for this thread to go. */
    if (is_exit_stop(status))
        ptrace(PTRACE_CONT, tid, 0, 0);
    struct stray *stray = stray_take(tracer, tid);
    if (!stray && !(stray = malloc(sizeof *stray))) {
        ptrace(PTRACE_DETACH, tid, 0, 0);
        tracer_out_of_memory(tracer);
        return;
    }
    *stray = (struct stray){tracer->strays, tid, status, *usage, tracer->now + STRAY_PATIENCE};
    tracer->strays = stray;
    tracer_tick_by(tracer, stray->expires_at);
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
        /* The child has not run, so it has its creator's name. Its file is needed again at exec. */
        int comm = tracer_file(tracer, child, TASK_COMM);
        if (comm < 0 && creator)
            comm = tracer_file(tracer, creator, TASK_COMM);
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

    struct process *parent = tasks_process(&tracer->tasks, ppid);
    if (parent)
        parent->has_forked = true;
    if (parent && parent->signal_for_children)
        kill(pid, parent->signal_for_children);
    if (creator && creator->cloning_tracer)
        aside_begin(tracer, creator->process, child->process);
    return child;
}

/* Plays back what a task reported while it was a stray, now that `thread` stands for it. */
static void settle(struct tracer *tracer, pid_t tid, struct thread *thread, struct stray *stray)
{
    if (!thread) {
        ptrace(PTRACE_DETACH, tid, 0, 0);
        tracer_out_of_memory(tracer);
    } else if (stray && is_exit_stop(stray->status)) {
        thread->exiting = true;
    } else if (stray) {
        stop_dispatch(tracer, tid, stray->status, &stray->usage);
    }
    free(stray);
}

static void claim(struct tracer *tracer, struct thread *creator, pid_t tid, int event)
{
    if (tid <= 0 || tasks_thread(&tracer->tasks, tid) || tasks_process(&tracer->tasks, tid))
        return;
    struct stray *stray = stray_take(tracer, tid);
    bool reaped = !(stray && WIFSTOPPED(stray->status)) && !is_tracee(tid);
    if (stray && !WIFSTOPPED(stray->status) && !reaped) { /* an earlier task with the same id */
        free(stray);
        stray = NULL;
    }
    /* Of a task that has come and gone, only a process is worth a word. */
    if (reaped && (!stray || event == PTRACE_EVENT_CLONE)) {
        free(stray);
        return;
    }
    /* The kind of event tells only which signal the child sends at its end. */
    struct process *process = creator->process;
    bool is_thread = !reaped && (tgkill(process->pid, tid, 0) == 0 || errno == EPERM);
    struct thread *child = is_thread ? tasks_add_thread(&tracer->tasks, process, tid)
                                     : add_process(tracer, tid, process->pid, creator);
    settle(tracer, tid, child, stray);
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
    parent->cloning_tracer = false;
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

static void adopt(struct tracer *tracer, struct stray *stray)
{
    struct procfs *procfs = &tracer->procfs;
    int task = procfs_open_task(procfs, stray->tid, stray->tid);
    int64_t tgid = 0, ppid = 0;
    if (procfs_read(procfs, task, "status") >= 0) {
        procfs_number(procfs, "Tgid", 10, &tgid);
        procfs_number(procfs, "PPid", 10, &ppid);
    }
    procfs_close_task(task);
    struct process *process = tasks_process(&tracer->tasks, procfs_local_pid(procfs, (pid_t)tgid));
    if (process) {
        settle(tracer, stray->tid, tasks_add_thread(&tracer->tasks, process, stray->tid), stray);
    } else if (tgkill(stray->tid, stray->tid, 0) == 0 || errno == EPERM) {
        pid_t parent = procfs_local_pid(procfs, (pid_t)ppid);
        settle(tracer, stray->tid, add_process(tracer, stray->tid, parent, NULL), stray);
    } else { /* a thread that only its creator's event can place */
        stray->expires_at = tracer->now + STRAY_PATIENCE;
        stray->next = tracer->strays;
        tracer->strays = stray;
    }
}

void forks_tick(struct tracer *tracer)
{
    for (struct stray **link = &tracer->strays; *link;) {
        struct stray *stray = *link;
        if (stray->expires_at > tracer->now) {
            tracer_tick_by(tracer, stray->expires_at);
            link = &stray->next;
            continue;
        }
        *link = stray->next;
        if (stray_is_held(stray)) {
            adopt(tracer, stray);
            link = &tracer->strays;
        } else {
            free(stray);
        }
    }
}

bool forks_hold_strays(const struct tracer *tracer)
{
    for (const struct stray *stray = tracer->strays; stray; stray = stray->next)
        if (stray_is_held(stray))
            return true;
    return false;
}

void forks_finish(struct tracer *tracer)
{
    while (tracer->strays)
        free(stray_take(tracer, tracer->strays->tid));
}
