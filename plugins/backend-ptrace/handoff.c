/*
 * Processes that were detached and stopped for a debugger: running the on-hit command on them, and
 * seeing that none stays stopped once nobody wants it.
 */
#include "tracer.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PID_MARK      "{{PID}}"
#define STOPPING_POLL (2 * MILLISECONDS)
#define STOPPED_POLL  (100 * MILLISECONDS)

struct handoff {
    struct handoff *next;
    pid_t pid;
    int task; /* kept open, since it never comes to stand for another process with that pid */
    uint64_t request;
    bool for_hook;
    bool announced; /* it has come to a stop */
    bool debugged;  /* a debugger has been seen to hold it */
    pid_t hook;     /* the running on-hit command */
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
    if (debugger)
        return DEBUGGED;
    if (*state != 'T')
        return RUNNING;
    return status_has_termination_pending(procfs) ? STOPPED_AND_TOLD_TO_END : STOPPED;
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
        .for_hook = process->for_hook,
    };
    tracer->handoffs = handoff;
}

/* Continues the process, if it is there to be continued, and forgets it. */
static void handoff_end(struct tracer *tracer, struct handoff **link, bool wake)
{
    struct handoff *handoff = *link;
    if (wake && look(tracer, handoff) != GONE)
        kill(handoff->pid, SIGCONT);
    if (!handoff->announced)
        requests_send_detached(tracer, handoff->pid, handoff->request, false);
    *link = handoff->next;
    procfs_close_task(handoff->task);
    free(handoff);
}

static char *fill_in_pid(const char *command, pid_t pid)
{
    char *filled = NULL;
    size_t length;
    FILE *stream = open_memstream(&filled, &length);
    if (!stream)
        return NULL;
    for (const char *mark; (mark = strstr(command, PID_MARK)); command = mark + strlen(PID_MARK))
        fprintf(stream, "%.*s%d", (int)(mark - command), command, pid);
    fputs(command, stream);
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed) {
        free(filled);
        return NULL;
    }
    return filled;
}

/* Returns 0 or an errno. The command must not inherit this thread's blocked and ignored signals. */
static int spawn_hook(const char *command, struct handoff *handoff)
{
    char shell[] = "sh", flag[] = "-c";
    char *argv[] = {shell, flag, fill_in_pid(command, handoff->pid), NULL};
    posix_spawnattr_t attributes;
    int error = argv[2] ? posix_spawnattr_init(&attributes) : ENOMEM;
    if (!error) {
        sigset_t signals;
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes, &signals);
        sigfillset(&signals);
        posix_spawnattr_setsigdefault(&attributes, &signals);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
        error = posix_spawn(&handoff->hook, "/bin/sh", NULL, &attributes, argv, environ);
        posix_spawnattr_destroy(&attributes);
    }
    free(argv[2]);
    return error;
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
        int error = spawn_hook(tracer->settings.on_hit, handoff);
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

/* Whether the process is still to be kept. If not, `wake` says whether it needs a SIGCONT. */
static bool watch(struct tracer *tracer, struct handoff *handoff, bool *wake)
{
    *wake = true;
    if (handoff->hook) {
        if (tracer->stopping && !handoff->hook_told_to_end)
            handoff->hook_told_to_end = kill(handoff->hook, SIGTERM) == 0;
        if (look(tracer, handoff) == STOPPED_AND_TOLD_TO_END)
            kill(handoff->pid, SIGCONT);
        return true;
    }
    enum sighting sighting = look(tracer, handoff);
    if (tracer->stopping || sighting == GONE || sighting == STOPPED_AND_TOLD_TO_END)
        return false;
    if (handoff->request && tw_host_query(tracer->host, TW_QUERY_HAS_CONTROLLER) <= 0)
        return false;
    if (!handoff->announced)
        return sighting == RUNNING || announce(tracer, handoff);
    if (sighting == DEBUGGED) {
        handoff->debugged = true;
        return true;
    }
    /* A debugger that detaches leaves the process stopped, as it found it. */
    *wake = handoff->debugged;
    return sighting == STOPPED && !handoff->debugged;
}

void handoff_tick(struct tracer *tracer)
{
    for (struct handoff **link = &tracer->handoffs; *link;) {
        bool wake;
        if (watch(tracer, *link, &wake)) {
            int64_t delay = (*link)->announced ? STOPPED_POLL : STOPPING_POLL;
            tracer_tick_by(tracer, tracer->now + delay);
            link = &(*link)->next;
        } else {
            handoff_end(tracer, link, wake);
        }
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
    handoff_end(tracer, link, true);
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
        handoff_end(tracer, &tracer->handoffs, true);
}
