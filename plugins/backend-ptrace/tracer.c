#include "tracer.h"

#include "command_events.h"
#include "control/attach.h"
#include "control/detach.h"
#include "control/handoff.h"
#include "control/hits.h"
#include "emit/answers.h"
#include "emit/notices.h"
#include "emit/send.h"
#include "events/forks.h"
#include "fast/logs.h"
#include "requests.h"
#include "stops.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#define ROOT_POLL       (20 * TW_MILLISECOND)
#define DETACH_PATIENCE (5000 * TW_MILLISECOND)
/* After a task has had no stop at its turn, this many are taken in the kernel's order. */
#define STOPS_BEFORE_TURN 8

/* Once detached, the command is a child of another thread, which the loop's wait leaves out. */
static void poll_detached_root(struct tracer *tracer)
{
    int status;
    pid_t pid = waitpid(tracer->root.pid, &status, WNOHANG);
    if (pid > 0)
        tracer_root_ended(tracer, status);
    else if (pid < 0 && errno == ECHILD)
        tracer->error = tw_host_fail(tracer->host, -ECHILD, "the command's exit status was lost");
    else
        tracer_tick_by(tracer, tracer->now + ROOT_POLL);
}

static void root_tick(struct tracer *tracer)
{
    struct root *root = &tracer->root;
    if (!root->ended && !tasks_process(&tracer->tasks, root->pid))
        poll_detached_root(tracer);
    if (root->name_survivors_at <= tracer->now && !tracer->stopping && !tracer->lingering)
        notice_processes(tracer, NULL, "the command has ended; still waiting for ",
                         " (--until root-exit returns without them)");
    if (root->name_survivors_at <= tracer->now)
        root->name_survivors_at = TW_NEVER;
    tracer_tick_by(tracer, root->name_survivors_at);
}

static void tick(struct tracer *tracer)
{
    tracer->tick_at = TW_NEVER;
    forks_tick(tracer);
    handoff_tick(tracer);
    hits_tick(tracer);
    logs_tick(tracer);
    root_tick(tracer);
    tracer_tick_by(tracer, tracer->give_up_at);
    tw_source_flush(tracer->host);
    tracer->flush_at = TW_NEVER;
}

/* Without a tracer, the filter would fail the calls of a process that is still cleaning up. */
static bool must_linger(const struct tracer *tracer)
{
    int reason = tw_source_stop_reason(tracer->host);
    return tracer->filtered && !tracer->error &&
           (reason == TW_STOP_SIGNAL || reason == TW_STOP_SINK) &&
           (tracer->lingering || tracer->tasks.processes.count);
}

/* Ends the trace, so that the outputs are whole even if tracewire is killed while it waits. */
static void begin_lingering(struct tracer *tracer)
{
    logs_report(tracer);
    notice_processes(tracer, HIDDEN_BY_DETACH, "the trace ends here, but tracewire waits for ",
                     "; another signal ends the wait, and then their execs fail with ENOSYS");
    touches_flush(tracer->touches, tracer->now);
    tracer_begin(tracer, TW_CLASS_STREAM, TW_STREAM_SOURCE_END, 0);
    tracer_send(tracer);
    tracer->lingering = true;
    breakpoints_finish(&tracer->breakpoints);
    while (tracer->held.count)
        hits_resume(tracer, tracer->held.items[0]->process->pid, 0);
}

static void serve_requests_and_timers(struct tracer *tracer, bool interrupted)
{
    for (const struct tw_message *request; (request = tw_source_next_request(tracer->host));) {
        requests_serve(tracer, request);
        tw_message_unref(request);
    }
    if (!tracer->stopping && must_linger(tracer)) {
        if (!tracer->lingering)
            begin_lingering(tracer);
    } else if (!tracer->stopping && (tracer->error || tw_source_stopping(tracer->host))) {
        tracer->stopping = true;
        tracer->give_up_at = tracer->now + DETACH_PATIENCE;
        detach_everything(tracer);
        interrupted = true;
    }
    /* Asking for requests has used up the timer's wake-up, even if that came after the stop. */
    tracer->now = tw_clock_now();
    if (interrupted || tracer->now >= tracer->tick_at)
        tick(tracer);
}

static bool is_done(const struct tracer *tracer, bool has_children)
{
    if (tracer->now >= tracer->give_up_at)
        return true;
    if (tracer->handoffs)
        return false;
    if (!has_children)
        return tracer->root.ended || tracer->stopping;
    /* A leader that ended before its threads cannot be detached, and remains a child. */
    return tracer->stopping && tracer->tasks.processes.count == 0 && !forks_hold_early(tracer);
}

/*
 * Of the tasks that have stopped, the kernel reports the newest, so a few busy ones could keep an
 * older one waiting for ever. The tracer therefore also goes round the tasks, asking for each by
 * id.
 */
static bool take_in_turn(struct tracer *tracer, struct stop *stop)
{
    if (tracer->stops_before_turn) {
        tracer->stops_before_turn--;
        return false;
    }
    const struct thread *thread = tasks_next_thread(&tracer->tasks, &tracer->turn);
    if (!thread)
        tracer->turn = 0;
    else if (waiter_take(thread->tid, stop) == 0)
        return true;
    tracer->stops_before_turn = STOPS_BEFORE_TURN;
    return false;
}

static void follow(struct tracer *tracer)
{
    for (bool has_children = true; !is_done(tracer, has_children);) {
        struct stop stop;
        bool taken = forks_take_claimed(tracer, &stop) || take_in_turn(tracer, &stop);
        int error = taken ? 0 : waiter_next(&tracer->waiter, &stop);
        has_children = error != -ECHILD;
        if (!has_children && !is_done(tracer, false))
            poll(NULL, 0, (int)(ROOT_POLL / TW_MILLISECOND));
        tracer->now = tw_clock_now();
        if (!error)
            stops_dispatch(tracer, &stop);
        serve_requests_and_timers(tracer, error < 0);
    }
}

static struct wanted ask_sinks(const struct tw_host *host, unsigned collected)
{
    /* These fields also say which files an exec loaded and inherited. */
    bool files = collected & TW_COLLECTED_FILE;
    return (struct wanted){
        .new_child = tw_source_wants(host, TW_EVENT_NEW_CHILD),
        .env = tw_source_wants_field(host, TW_FIELD_ENV),
        .exe = files || tw_source_wants_field(host, TW_FIELD_EXE),
        .cwd = files || tw_source_wants_field(host, TW_FIELD_CWD),
        .cgroup = tw_source_wants_field(host, TW_FIELD_CGROUP),
        .cred = tw_source_wants_field(host, TW_FIELD_CRED) ||
                tw_source_wants_field(host, TW_FIELD_PPID),
        .fds = files || tw_source_wants_field(host, TW_FIELD_FDS),
        .interpreters = files || tw_source_wants_field(host, TW_FIELD_INTERPRETERS),
        .login = tw_source_wants_field(host, TW_FIELD_LOGINUID) ||
                 tw_source_wants_field(host, TW_FIELD_TTY),
        .usage = tw_source_wants_field(host, TW_FIELD_USAGE),
    };
}

static void announce(struct tracer *tracer)
{
    backend_send_start(tracer->host, tracer->builder, &tracer->procfs);
    for (const struct breakpoint *each = tracer->breakpoints.first; each; each = each->next)
        answer_breakpoint_set(tracer, each, 0);

    int error = tw_source_command_setup(tracer->host);
    if (error == -EACCES)
        notice_warn(tracer, 0,
                    "stopping at every system call, which is slow: without CAP_SYS_ADMIN a seccomp "
                    "filter disables setuid programs (--seccomp on accepts that)");
    else if (error == -EBUSY)
        notice_warn(tracer, 0,
                    "stopping at every system call, which is slow: tracewire runs under a seccomp "
                    "listener, which could hide calls from the filter");
    else if (error)
        notice_warn(tracer, 0,
                    "stopping at every system call, which is slow: the seccomp filter was refused: "
                    "%s (--seccomp off does not try)",
                    strerror(-error));
    if (tracer->procfs.fd < 0)
        notice_warn(tracer, 0, "cannot read /proc, so most fields will be missing: %s",
                    strerror(-tracer->procfs.fd));
}

int tracer_run(struct tracer *tracer)
{
    tracer->now = tw_clock_now();
    tracer->tick_at = tracer->flush_at = tracer->give_up_at = TW_NEVER;
    tracer->root = (struct root){
        .pid = tw_source_command_pid(tracer->host),
        .name_survivors_at = TW_NEVER,
    };
    tracer->wanted = ask_sinks(tracer->host, tracer->settings.collected);
    tracer->had_controller = tw_host_query(tracer->host, TW_QUERY_HAS_CONTROLLER) > 0;
    procfs_init(&tracer->procfs);
    waiter_init(&tracer->waiter, &tracer->procfs);

    tracer->error = attach_root(tracer);
    if (!tracer->error) {
        announce(tracer);
        tw_source_flush(tracer->host); /* releases the command */
        follow(tracer);
        logs_report(tracer);
        touches_flush(tracer->touches, tracer->now);
        name_list_warn(
            tracer, &tracer->left_running, HIDDEN_BY_DETACH, "left running untraced: ",
            tracer->filtered
                ? "; under the seccomp filter, execs and the other calls that were being "
                  "recorded fail with ENOSYS (--seccomp off avoids this)"
                : "");
        if (tracer->now >= tracer->give_up_at)
            notice_processes(tracer, HIDDEN_BY_DETACH,
                             "could not be detached, and will be killed: ", "");
    }
    size_t cursor = 0;
    for (struct process *process; (process = tasks_next_process(&tracer->tasks, &cursor));)
        answer_detach_failed(tracer, process->pid, process->detach_request);
    handoff_finish(tracer);
    TW_ARRAY_FINISH(&tracer->held);
    calls_finish(&tracer->calls);
    forks_finish(tracer);
    tasks_finish(&tracer->tasks);
    waiter_finish(&tracer->waiter);
    procfs_finish(&tracer->procfs);
    return tracer->error;
}
