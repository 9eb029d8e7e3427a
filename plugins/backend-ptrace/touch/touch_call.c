#include "touch/touch_call.h"

#include "emit/send.h"
#include "sys/memory.h"
#include "touch/files.h"
#include "touch/order.h"
#include "touch/output.h"
#include "touch/sockets.h"

#include <errno.h>

static void unwrap_socketcall(struct tracer *tracer, struct pending_touch *pending)
{
    struct call *call = &pending->call;
    uint32_t args[6] = {0};
    int error = memory_read(tracer->memory, call->args[1], args,
                            call_socketcall_arg_count(call) * sizeof *args);
    if (error && error != -EFAULT)
        touches_skipped(tracer->touches, pending->thread->process->pid, tracer->now, NULL,
                        "unreadable", "this program made a socket call that could not be read");
    call_unwrap_socketcall(call, args);
}

static bool copies_descriptor(const struct pending_touch *pending)
{
    int command = (int)pending->call.args[1];
    return pending->kind == TOUCH_CALL_DUP || (pending->kind == TOUCH_CALL_FCNTL &&
                                               (command == F_DUPFD || command == F_DUPFD_CLOEXEC));
}

static bool is_wanted(const struct tracer *tracer, const struct call *call)
{
    unsigned reasons =
        call->type->kind == CALL_SOCKET_ERROR ? call->type->only_for : call->touch->wanted_by;
    return reasons & tracer->settings.collected;
}

/* Reads what the call's return would be too late for. Returns whether its result is needed. */
static bool examine(struct tracer *tracer, struct pending_touch *pending)
{
    if (pending->call.touch->call.kind == TOUCH_CALL_SOCKETCALL)
        unwrap_socketcall(tracer, pending);
    pending->kind = pending->call.touch->call.kind;
    if (!is_wanted(tracer, &pending->call))
        return false;
    if (files_is_file_call(pending))
        return files_enter(tracer, pending);
    pending->stream = output_stream_of(tracer, pending);
    return pending->stream != STREAM_NONE || pending->kind == TOUCH_CALL_IO_URING ||
           copies_descriptor(pending) || sockets_matter(tracer, pending);
}

void touch_enter(struct tracer *tracer, struct thread *thread, const struct call *call)
{
    if (!is_wanted(tracer, call))
        return;
    struct pending_touch *pending = tasks_spare_touch(&tracer->tasks);
    if (!pending) {
        tracer_out_of_memory(tracer);
        return;
    }
    pending->thread = thread;
    pending->call = *call;
    pending->time_ns = tracer->now;

    memory_begin(tracer->memory, thread->tid, tracer_file(tracer, thread, TASK_FOLDER));
    if (examine(tracer, pending))
        tasks_keep_touch(&tracer->tasks, thread);
    memory_end(tracer->memory);
}

static void complete_file_call(struct tracer *tracer, struct pending_touch *pending, int result)
{
    /* A look-up is timed by its end, so that it is never earlier than a change which it saw. */
    if (!pending->changes)
        pending->time_ns = tracer->now;
    else if (!pending->reported)
        order_report_overtaken(tracer, pending);
    order_report(tracer, pending, result);
}

static void complete_other(struct tracer *tracer, struct pending_touch *pending, int result)
{
    struct thread *thread = pending->thread;
    pid_t pid = thread->process->pid;
    if (pending->kind == TOUCH_CALL_IO_URING && result >= 0)
        touches_io_uring(tracer->touches, pid, pending->time_ns);
    if (copies_descriptor(pending) && result >= 0)
        touches_dup(tracer->touches, pid, (int)pending->call.args[0], result);

    memory_begin(tracer->memory, thread->tid, tracer_file(tracer, thread, TASK_FOLDER));
    if (sockets_matter(tracer, pending))
        sockets_report(tracer, pending, result);
    if (result > 0 && pending->stream != STREAM_NONE)
        output_collect(tracer, pending, (size_t)result);
    memory_end(tracer->memory);
    tracer_flush_soon(tracer);
}

void touch_return(struct tracer *tracer, struct thread *thread, int result)
{
    struct pending_touch *pending = thread->touch;
    /* A connect has contacted its peer even if it never got an answer. */
    if (call_is_restarted(result) && pending->kind == TOUCH_CALL_CONNECT)
        result = -EINTR;
    if (!call_is_restarted(result) && files_is_file_call(pending))
        complete_file_call(tracer, pending, result);
    else if (!call_is_restarted(result))
        complete_other(tracer, pending, result);
    tasks_drop_touch(&tracer->tasks, thread);
}

void touch_thread_ends(struct tracer *tracer, struct thread *thread, bool is_stopped)
{
    int result;
    if (!thread->touch)
        return;
    if (is_stopped && arch_last_result(thread->tid, thread->touch->call.args[0], &result)) {
        if (result != -ENOSYS)
            touch_return(tracer, thread, result);
    } else if (!thread->touch->reported) {
        touches_skipped(tracer->touches, thread->process->pid, tracer->now, NULL, "killed",
                        "this program was killed during a call, whose result is not known");
    }
    tasks_drop_touch(&tracer->tasks, thread);
}
