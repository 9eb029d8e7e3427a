/* The loop: wait for a tracee, act on it, and in between serve requests and timers. */
#include "tracer.h"

#include "command_events.h"
#include "waiter.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

/* Waking the sinks for each message would take a processor from the command. */
#define FLUSH_DELAY     (10 * MILLISECONDS)
#define ROOT_POLL       (20 * MILLISECONDS)
#define SURVIVOR_DELAY  (1000 * MILLISECONDS)
#define DETACH_PATIENCE (5000 * MILLISECONDS)

#define WAIT_CONTINUED 0xffff

void tracer_tick_by(struct tracer *tracer, int64_t time)
{
    if (time >= tracer->tick_at)
        return;
    tracer->tick_at = time;
    int64_t delay = time > tracer->now ? time - tracer->now : 0;
    tw_source_wake_after(tracer->host, (int)((delay + MILLISECONDS - 1) / MILLISECONDS));
}

void tracer_begin(struct tracer *tracer, int message_class, const char *kind, pid_t pid)
{
    tw_build_begin(tracer->builder, message_class, kind);
    tw_build_time(tracer->builder, tracer->now);
    if (pid)
        tw_build_pid(tracer->builder, pid);
}

void tracer_send(struct tracer *tracer)
{
    tw_source_send(tracer->host, tw_build_finish(tracer->builder));
    if (tracer->flush_at == NEVER) {
        tracer->flush_at = tracer->now + FLUSH_DELAY;
        tracer_tick_by(tracer, tracer->flush_at);
    }
}

int tracer_file(struct tracer *tracer, const struct thread *thread, enum task_file file)
{
    return task_files_get(&tracer->tasks.files, &tracer->procfs, thread->process->pid, thread->tid,
                          file);
}

void tracer_out_of_memory(struct tracer *tracer)
{
    if (!tracer->error)
        tracer->error = tw_host_fail(tracer->host, -ENOMEM, "out of memory");
}

void tracer_root_ended(struct tracer *tracer, int status)
{
    struct root *root = &tracer->root;
    root->ended = true;
    root->name_survivors_at = tracer->now + SURVIVOR_DELAY;
    backend_send_command_exit(tracer->host, tracer->builder, tracer->now, status);
    tw_source_flush(tracer->host);
    tw_source_command_changed(tracer->host, status);
    tracer_tick_by(tracer, root->name_survivors_at);
}

void tracer_root_stopped(struct tracer *tracer, int signal_number)
{
    tw_source_flush(tracer->host);
    tw_source_command_changed(tracer->host,
                              signal_number ? W_STOPCODE(signal_number) : WAIT_CONTINUED);
}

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
        root->name_survivors_at = NEVER;
    tracer_tick_by(tracer, root->name_survivors_at);
}

static void tick(struct tracer *tracer)
{
    tracer->tick_at = NEVER;
    forks_tick(tracer);
    handoff_tick(tracer);
    hits_tick(tracer);
    root_tick(tracer);
    tracer_tick_by(tracer, tracer->give_up_at);
    tw_source_flush(tracer->host);
    tracer->flush_at = NEVER;
}

static void take_news(struct tracer *tracer, bool interrupted)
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
    return tracer->stopping && tracer->tasks.processes.count == 0 && !forks_hold_strays(tracer);
}

static void follow(struct tracer *tracer)
{
    struct waiter waiter = {0};
    for (bool has_children = true; !is_done(tracer, has_children);) {
        int status;
        struct rusage usage;
        pid_t tid = waiter_next(&waiter, &status, &usage);
        has_children = tid > 0 || errno != ECHILD;
        if (!has_children && !is_done(tracer, false))
            poll(NULL, 0, (int)(ROOT_POLL / MILLISECONDS));
        tracer->now = backend_now_ns();
        if (tid > 0)
            stop_dispatch(tracer, tid, status, &usage);
        take_news(tracer, tid < 0);
    }
}

static struct wanted ask_sinks(const struct tw_host *host)
{
    return (struct wanted){
        .new_child = tw_source_wants(host, TW_EVENT_NEW_CHILD),
        .env = tw_source_wants_field(host, TW_FIELD_ENV),
        .exe = tw_source_wants_field(host, TW_FIELD_EXE),
        .cwd = tw_source_wants_field(host, TW_FIELD_CWD),
        .cgroup = tw_source_wants_field(host, TW_FIELD_CGROUP),
        .cred = tw_source_wants_field(host, TW_FIELD_CRED) ||
                tw_source_wants_field(host, TW_FIELD_PPID),
        .fds = tw_source_wants_field(host, TW_FIELD_FDS),
        .interpreters = tw_source_wants_field(host, TW_FIELD_INTERPRETERS),
        .usage = tw_source_wants_field(host, TW_FIELD_USAGE),
    };
}

static void announce(struct tracer *tracer)
{
    backend_send_start(tracer->host, tracer->builder, &tracer->procfs);
    for (const struct breakpoint *each = tracer->breakpoints.first; each; each = each->next)
        requests_send_breakpoint(tracer, each, 0);

    int error = tw_source_command_setup(tracer->host);
    if (error == -EACCES)
        notice_warn(tracer, 0,
                    "stopping at every system call, which is slow: without CAP_SYS_ADMIN a seccomp "
                    "filter disables setuid programs (--seccomp on accepts that)");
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
    tracer->now = backend_now_ns();
    tracer->tick_at = tracer->flush_at = tracer->give_up_at = NEVER;
    tracer->root = (struct root){
        .pid = tw_source_command_pid(tracer->host),
        .name_survivors_at = NEVER,
    };
    tracer->wanted = ask_sinks(tracer->host);
    tracer->had_controller = tw_host_query(tracer->host, TW_QUERY_HAS_CONTROLLER) > 0;
    procfs_init(&tracer->procfs);

    tracer->error = attach_root(tracer);
    if (!tracer->error) {
        announce(tracer);
        tw_source_flush(tracer->host); /* releases the command */
        follow(tracer);
        roll_warn(tracer, &tracer->left_filtered,
                  "left running under the seccomp filter, where every exec fails with ENOSYS: ",
                  " (--seccomp off avoids this)");
        if (tracer->now >= tracer->give_up_at)
            notice_processes(tracer, "could not be detached, and will be killed: ", "");
    }
    size_t cursor = 0;
    for (struct process *process; (process = tasks_next_process(&tracer->tasks, &cursor));)
        requests_fail_detach(tracer, process->pid, process->detach_request);
    handoff_finish(tracer);
    hits_finish(tracer);
    forks_finish(tracer);
    tasks_finish(&tracer->tasks);
    procfs_finish(&tracer->procfs);
    return tracer->error;
}
