#include "events/exec_call.h"

#include "command_events.h"
#include "control/detach.h"
#include "control/hits.h"
#include "emit/notices.h"
#include "emit/send.h"
#include "interpreters.h"
#include "proc_fields.h"
#include "sys/memory.h"
#include "sys/response_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if it could not be read whole. */
static const char *filename_of(const struct tw_message *passed)
{
    const char *filename;
    int state = tw_value_bytes(tw_message_get(passed, TW_FIELD_FILENAME), &filename, NULL);
    return state == TW_OK ? filename : NULL;
}

/* What the exec is about to destroy. */
static struct tw_message *capture_passed(struct tracer *tracer, const struct thread *thread,
                                         int task, const struct call *call)
{
    struct tw_builder *builder = tracer->builder;
    const uint64_t *args = call->args;
    tracer_begin(tracer, TW_CLASS_EVENT, TW_EVENT_EXEC, thread->process->pid);
    tw_build_string(builder, TW_FIELD_SYSCALL, call->type->name);
    if (call->type->dirfd) {
        tw_build_int(builder, TW_FIELD_DIRFD, (int32_t)args[0]);
        tw_build_int(builder, TW_FIELD_FLAGS, (int32_t)args[4]);
        args++;
    }
    tw_build_int(builder, TW_FIELD_TID, thread->tid);
    proc_build_comm(builder, &tracer->procfs, tracer_file(tracer, thread, TASK_COMM));

    unsigned width = call->abi->pointer_size;
    memory_begin(tracer->memory, thread->tid, task);
    memory_build_string(tracer->memory, builder, TW_FIELD_FILENAME, args[0]);
    memory_build_strings(tracer->memory, builder, TW_FIELD_ARGV, args[1], width);
    if (tracer->wanted.env)
        memory_build_strings(tracer->memory, builder, TW_FIELD_ENV, args[2], width);
    memory_end(tracer->memory);
    return tw_build_finish(builder);
}

static void build_login(struct tw_builder *builder, struct procfs *procfs, int task)
{
    ssize_t length = procfs_read(procfs, task, "loginuid");
    int64_t loginuid = length > 0 ? strtoll(procfs->text, NULL, 10) : -1;
    if (length < 0 && length != -ENOENT) /* a kernel without auditing has no such file */
        field_build_error(builder, TW_FIELD_LOGINUID, (int)length);

    length = procfs_read(procfs, task, "stat");
    if (length <= 0) {
        field_build_error(builder, TW_FIELD_TTY, length ? (int)length : -ENODATA);
        return;
    }
    /* The terminal is the fifth word after the name, which is in brackets and may hold anything. */
    const char *word = strrchr(procfs->text, ')');
    for (int i = 0; word && i < 5; i++)
        word = strchr(word + 1, ' ');
    backend_build_login(builder, loginuid, word ? (uint32_t)strtol(word, NULL, 10) : 0);
}

/* What the exec leaves as it is. */
static struct tw_message *capture_context(struct tracer *tracer, const struct tw_message *passed,
                                          pid_t tid, int task, const struct call *call)
{
    struct tw_builder *builder = tracer->builder;
    const char *filename = filename_of(passed);
    int dirfd = call_dirfd(call, call->type->dirfd);
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    if (tracer->wanted.cwd)
        proc_build_link(builder, TW_FIELD_CWD, task, "cwd");
    if (tracer->wanted.interpreters && filename)
        interpreters_build(builder, task, dirfd, filename);
    else if (tracer->wanted.interpreters)
        tw_build_error(builder, TW_FIELD_INTERPRETERS,
                       tw_value_reason(tw_message_get(passed, TW_FIELD_FILENAME)));
    if (tracer->wanted.fds)
        proc_build_child_fds(builder, &tracer->procfs, task, tid);
    if (tracer->wanted.cgroup)
        proc_build_cgroup(builder, &tracer->procfs, task);
    if (tracer->wanted.login)
        build_login(builder, &tracer->procfs, task);
    if (tracer->settings.response_limit)
        response_files_build(builder, &tracer->procfs, task, tw_message_get(passed, TW_FIELD_ARGV),
                             tracer->settings.response_limit);
    return tw_build_finish(builder);
}

/*
 * The thread stops again before it runs an instruction of its own, so the context can be read while
 * the kernel does the exec, which hides the cost. Not so if the exec changes the thread's id, may
 * close the descriptor that names its file, or puts the process out of this tracer's reach.
 */
static bool context_outlasts_exec(const struct tracer *tracer, const struct thread *thread,
                                  const struct call *call)
{
    const char *filename = filename_of(thread->exec.passed);
    if (thread->next || thread->previous || call->type->dirfd || !filename)
        return false;
    if (strncmp(filename, "/proc/", 6) == 0 || strncmp(filename, "/dev/", 5) == 0)
        return false;
    if (tracer->settings.reads_everything)
        return true;
    return *filename == '/' && (access(filename, R_OK) == 0 || errno == ENOENT);
}

/* The first look-up of a name in /proc is the costly one, and for now nobody is waiting. */
static void prepare_for_return(struct tracer *tracer, const struct thread *thread, int task)
{
    struct stat unused;
    if (tracer->wanted.cred || tracer->wanted.usage)
        tracer_file(tracer, thread, TASK_STATUS);
    if (tracer->wanted.exe && task >= 0)
        fstatat(task, "exe", &unused, AT_SYMLINK_NOFOLLOW);
}

void exec_expect(struct tracer *tracer, const struct thread *thread)
{
    tracer_file(tracer, thread, TASK_COMM);
}

void exec_enter(struct tracer *tracer, struct thread *thread, const struct call *call)
{
    struct pending_exec *exec = &thread->exec;
    int task = tracer_file(tracer, thread, TASK_FOLDER);
    pending_exec_finish(exec);
    exec->passed = capture_passed(tracer, thread, task, call);
    if (!exec->passed) {
        tracer_out_of_memory(tracer);
        thread_resume(tracer, thread, 0);
        return;
    }
    const struct breakpoint *breakpoint = NULL;
    if (thread->process->departure == STAYING)
        breakpoint = breakpoints_match(&tracer->breakpoints, BREAK_SYSENTER, exec->passed);
    exec->overlapped = !breakpoint && context_outlasts_exec(tracer, thread, call);
    if (exec->overlapped)
        thread_resume(tracer, thread, 0);
    exec->context = capture_context(tracer, exec->passed, thread->tid, task, call);
    if (!exec->context)
        tracer_out_of_memory(tracer);
    if (exec->overlapped)
        prepare_for_return(tracer, thread, task);
    if (breakpoint)
        hits_hold(tracer, thread, breakpoint, exec->passed);
    else if (!exec->overlapped)
        thread_resume(tracer, thread, 0);
}

/*
 * An exec clears the close-on-exec flags first and then closes their descriptors, lowest first. One
 * that is read in between looks inherited, but there is always a gap in the numbers below it.
 */
static const struct tw_value *doubtful_fds(const struct pending_exec *exec)
{
    const struct tw_value *fds = exec->context ? tw_message_get(exec->context, TW_FIELD_FDS) : NULL;
    int64_t expected = 0, fd;
    for (const struct tw_value *item = tw_value_first(fds); item; item = tw_value_next(item))
        if (tw_value_int(tw_value_get(item, TW_FIELD_FD), &fd) != TW_OK || fd != expected++)
            return fds;
    return NULL;
}

static void copy_fields(struct tw_builder *builder, const struct tw_message *message,
                        const struct tw_value *left_out)
{
    const struct tw_value *field = message ? tw_value_first(tw_message_fields(message)) : NULL;
    for (; field; field = tw_value_next(field))
        if (field != left_out)
            tw_build_copy(builder, tw_value_key(field, NULL), field);
}

static void report(struct tracer *tracer, const struct thread *thread, int result)
{
    struct tw_builder *builder = tracer->builder;
    int64_t start = tracer->now;
    tw_message_time(thread->exec.passed, &start);
    tracer_begin(tracer, TW_CLASS_EVENT, TW_EVENT_EXEC, thread->process->pid);
    tw_build_time(builder, start);
    tw_build_int(builder, TW_FIELD_RESULT, result);
    copy_fields(builder, thread->exec.passed, NULL);
    if (result == 0 && tracer->wanted.exe)
        proc_build_link(builder, TW_FIELD_EXE, tracer_file(tracer, thread, TASK_FOLDER), "exe");
    const struct tw_value *doubtful =
        result == 0 && thread->exec.overlapped ? doubtful_fds(&thread->exec) : NULL;
    copy_fields(builder, thread->exec.context, doubtful);
    if (doubtful)
        proc_build_child_fds(builder, &tracer->procfs, tracer_file(tracer, thread, TASK_FOLDER),
                             thread->tid);
    if (tracer->wanted.cred)
        proc_build_identity(builder, &tracer->procfs, tracer_file(tracer, thread, TASK_STATUS));
    int task = tracer->traces_fuse_server ? -EDEADLK : tracer_file(tracer, thread, TASK_FOLDER);
    touches_send_exec(tracer->touches, tw_build_finish(builder), task);
    tracer_flush_soon(tracer);
}

/* An exec succeeded that did not stop at its start, so some other filter has overruled ours. */
static void capture_unseen(struct tracer *tracer, struct thread *thread)
{
    static const char *const lost[] = {TW_FIELD_COMM, TW_FIELD_FILENAME, TW_FIELD_ARGV,
                                       TW_FIELD_ENV};
    tracer_begin(tracer, TW_CLASS_EVENT, TW_EVENT_EXEC, thread->process->pid);
    for (size_t i = 0; i < TW_COUNT_OF(lost); i++)
        tw_build_error(tracer->builder, lost[i], "the start of the call was not seen");
    thread->exec.passed = tw_build_finish(tracer->builder);
    thread->stops_at_every_call = true;
}

void exec_return(struct tracer *tracer, struct thread *thread, int result)
{
    struct process *process = thread->process;
    if (!thread->exec.passed)
        capture_unseen(tracer, thread);
    struct pending_exec exec = thread->exec;
    if (result == 0) {
        thread->permissions = PERMISSIONS_UNKNOWN;
        thread->stdout_is_stderr = false;
        process->leader_exited = false;
        process->usage = (struct usage){0};
    }
    if (exec.passed)
        report(tracer, thread, result);
    thread->exec = (struct pending_exec){0};

    bool runs_traced = exec.passed && result == 0 && process->departure == STAYING;
    const struct breakpoint *breakpoint =
        runs_traced ? breakpoints_match(&tracer->breakpoints, BREAK_SYSEXIT, exec.passed) : NULL;
    if (breakpoint)
        hits_hold(tracer, thread, breakpoint, exec.passed);
    else
        thread_resume(tracer, thread, 0);
    /* The program need not wait for this: it can neither exec nor exit meanwhile. */
    if (runs_traced && !tracer->settings.honours_setuid)
        notice_lost_privileges(tracer, thread, filename_of(exec.passed));
    pending_exec_finish(&exec);
}

void exec_abandon(struct tracer *tracer, struct thread *thread)
{
    if (thread->exec.passed)
        report(tracer, thread, -EINTR);
    pending_exec_finish(&thread->exec);
}
