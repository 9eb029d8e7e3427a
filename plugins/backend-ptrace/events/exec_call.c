#include "events/exec_call.h"

#include "control/detach.h"
#include "control/hits.h"
#include "emit/notices.h"
#include "emit/send.h"
#include "events/exec_context.h"
#include "proc_fields.h"
#include "sys/memory.h"
#include "touch/order.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Other processes can change a context too, as by writing to a file that both have open. */
#define CONTEXT_LIFETIME (5 * TW_MILLISECOND)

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

/*
 * The thread stops again before it runs an instruction of its own, so the context can be read while
 * the kernel does the exec, which hides the cost. Not so if the exec changes the thread's id, may
 * close the descriptor that names its file, or puts the process out of this tracer's reach.
 */
static bool context_outlasts_exec(const struct tracer *tracer, const struct thread *thread,
                                  const struct call *call)
{
    const char *filename = exec_filename(&thread->exec);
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
    if (!exec->overlapped || tracer->now - thread->search.read_at > CONTEXT_LIFETIME)
        exec_search_finish(&thread->search);
    if (!thread->search.context) { /* else its result decides whether to read it again */
        exec_context_capture(tracer, thread, call_dirfd(call, call->type->dirfd), NULL);
        thread->search.read_at = tracer->now;
    }
    if (exec->overlapped)
        prepare_for_return(tracer, thread, task);
    if (breakpoint)
        hits_hold(tracer, thread, breakpoint, exec->passed);
    else if (!exec->overlapped)
        thread_resume(tracer, thread, 0);
}

static void copy_fields(struct tw_builder *builder, const struct tw_message *message)
{
    const struct tw_value *field = message ? tw_value_first(tw_message_fields(message)) : NULL;
    for (; field; field = tw_value_next(field))
        tw_build_copy(builder, tw_value_key(field, NULL), field);
}

static void report(struct tracer *tracer, const struct thread *thread, int result)
{
    struct tw_builder *builder = tracer->builder;
    int64_t start = tracer->now;
    order_report_seen_by_exec(tracer, exec_filename(&thread->exec), result);
    tw_message_time(thread->exec.passed, &start);
    tracer_begin(tracer, TW_CLASS_EVENT, TW_EVENT_EXEC, thread->process->pid);
    tw_build_time(builder, start);
    tw_build_int(builder, TW_FIELD_RESULT, result);
    copy_fields(builder, thread->exec.passed);
    if (result == 0 && tracer->wanted.exe)
        proc_build_link(builder, TW_FIELD_EXE, tracer_file(tracer, thread, TASK_FOLDER), "exe");
    copy_fields(builder, thread->exec.context);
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
    touches_skipped(tracer->touches, thread->process->pid, tracer->now, NULL, "seccomp",
                    "a seccomp filter has kept this program's calls from the tracer");
}

/*
 * A search of PATH fails many times in a row. If the thread makes no other call in between, the
 * tries that fail share one reading of the context. One that succeeds always has its own.
 */
static void complete_context(struct tracer *tracer, struct thread *thread, int result)
{
    struct pending_exec *exec = &thread->exec;
    if (exec->overlapped && result < 0 && !exec->context)
        exec_context_capture(tracer, thread, AT_FDCWD, thread->search.context);
    else if (exec->overlapped && result == 0 &&
             (!exec->context || exec_context_is_torn(tracer, thread)))
        exec_context_capture(tracer, thread, AT_FDCWD, NULL);
    exec_search_finish(&thread->search);
    if (exec->overlapped && result < 0 && exec->context)
        thread->search.context = tw_message_ref(exec->context);
}

void exec_return(struct tracer *tracer, struct thread *thread, int result)
{
    struct process *process = thread->process;
    if (!thread->exec.passed)
        capture_unseen(tracer, thread);
    complete_context(tracer, thread, result);
    struct pending_exec exec = thread->exec;
    if (result == 0) {
        open_log_release(process->log, process);
        process->log = NULL;
        process->may_get_log = tracer->settings.fast_opens && tracer->filtered;
        process->stopped_opens = 0;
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
        notice_lost_privileges(tracer, thread, exec_filename(&exec));
    pending_exec_finish(&exec);
}

void exec_abandon(struct tracer *tracer, struct thread *thread)
{
    if (thread->exec.passed) {
        complete_context(tracer, thread, -EINTR);
        report(tracer, thread, -EINTR);
    }
    pending_exec_finish(&thread->exec);
}
