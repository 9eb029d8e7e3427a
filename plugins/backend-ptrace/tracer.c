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
#include "lanes.h"
#include "requests.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#define ROOT_POLL       (20 * TW_MILLISECOND)
#define DETACH_PATIENCE (5000 * TW_MILLISECOND)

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
    if (root->name_survivors_at <= tracer->now && !tracer->stopping)
        notice_processes(tracer, "the command has ended; still waiting for ",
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
    root_tick(tracer);
    lanes_tick(tracer);
    tracer_tick_by(tracer, tracer->give_up_at);
    tw_source_flush(tracer->host);
    tracer->flush_at = TW_NEVER;
}

static void serve_requests_and_timers(struct tracer *tracer, bool interrupted)
{
    for (const struct tw_message *request; (request = tw_source_next_request(tracer->host));) {
        requests_serve(tracer, request);
        tw_message_unref(request);
    }
    if (!tracer->stopping && (tracer->error || tw_source_stopping(tracer->host))) {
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
    if (!has_children && !tracer->lanes->next)
        return tracer->root.ended || tracer->stopping;
    /* A leader that ended before its threads cannot be detached, and remains a child. */
    return tracer->stopping && tracer->tasks.processes.count == 0 && !forks_hold_early(tracer);
}

static void follow(struct tracer *tracer)
{
    for (bool has_children = true; !is_done(tracer, has_children);) {
        int error = lanes_serve(tracer);
        has_children = error != -ECHILD;
        if (!has_children)
            lanes_tick(tracer);
        if (!has_children && !is_done(tracer, false))
            tracer_sleep(tracer, ROOT_POLL);
        serve_requests_and_timers(tracer, error < 0);
    }
    lanes_join(tracer);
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
    if (lanes_init(tracer) < 0) {
        procfs_finish(&tracer->procfs);
        return tw_host_fail(tracer->host, -ENOMEM, "out of memory");
    }

    tracer->error = attach_root(tracer);
    if (!tracer->error) {
        announce(tracer);
        tw_source_flush(tracer->host); /* releases the command */
        follow(tracer);
        touches_flush(tracer->touches, tracer->now);
        name_list_warn(
            tracer, &tracer->left_filtered,
            tracer->settings.collected
                ? "left running under the seccomp filter, where every exec and every other call "
                  "that was being recorded fails with ENOSYS: "
                : "left running under the seccomp filter, where every exec fails with ENOSYS: ",
            " (--seccomp off avoids this)");
        if (tracer->now >= tracer->give_up_at)
            notice_processes(tracer, "could not be detached, and will be killed: ", "");
    }
    size_t cursor = 0;
    for (struct process *process; (process = tasks_next_process(&tracer->tasks, &cursor));)
        answer_detach_failed(tracer, process->pid, process->detach_request);
    handoff_finish(tracer);
    TW_ARRAY_FINISH(&tracer->held);
    calls_finish(&tracer->calls);
    forks_finish(tracer);
    tasks_finish(&tracer->tasks);
    lanes_finish(tracer);
    procfs_finish(&tracer->procfs);
    return tracer->error;
}
