#include "touch/touch_call.h"

#include "control/detach.h"
#include "emit/send.h"
#include "sys/memory.h"
#include "touch/error_output.h"
#include "touch/files.h"
#include "touch/sockets.h"

#include <errno.h>

static bool is_file_call(const struct call *call)
{
    return call->touch->call.kind <= TOUCH_CALL_LIST;
}

static bool is_socket_call(const struct tracer *tracer, const struct call *call)
{
    enum touch_call_kind kind = call->touch->call.kind;
    bool sends =
        kind == TOUCH_CALL_SENDTO || kind == TOUCH_CALL_SENDMSG || kind == TOUCH_CALL_SENDMMSG;
    return kind == TOUCH_CALL_CONNECT || kind == TOUCH_CALL_BIND ||
           (sends && (tracer->settings.collected & TW_COLLECTED_NETWORK));
}

static bool writes_errors(const struct tracer *tracer, const struct thread *thread,
                          const struct call *call)
{
    return (tracer->settings.collected & TW_COLLECTED_STDERR) &&
           error_output_is_target(thread, call);
}

static void unwrap_socketcall(struct tracer *tracer, struct call *call)
{
    uint32_t args[6] = {0};
    memory_read(tracer->lane->memory, call->args[1], args,
                call_socketcall_arg_count(call) * sizeof *args);
    call_unwrap_socketcall(call, args);
}

enum outcome { OF_NO_INTEREST, NEEDS_RESULT, RESULT_KNOWN };

static enum outcome examine(struct tracer *tracer, struct thread *thread,
                            struct pending_touch *pending, int *result)
{
    struct call *call = &pending->call;
    if (call->touch->call.kind == TOUCH_CALL_SOCKETCALL)
        unwrap_socketcall(tracer, call);
    if (!(call->touch->wanted_by & tracer->settings.collected))
        return OF_NO_INTEREST;
    if (is_file_call(call))
        return files_enter(tracer, thread, pending, result) ? RESULT_KNOWN : NEEDS_RESULT;
    if (call->touch->call.kind == TOUCH_CALL_DUP)
        error_output_watch_dup(thread, call);
    bool matters = call->touch->call.kind == TOUCH_CALL_IO_URING ||
                   writes_errors(tracer, thread, call) ||
                   (is_socket_call(tracer, call) && sockets_has_address(tracer, call));
    return matters ? NEEDS_RESULT : OF_NO_INTEREST;
}

void touch_enter(struct tracer *tracer, struct thread *thread, const struct call *call)
{
    /* A departing thread is detached now, since the call might never return. */
    bool wanted = (call->touch->wanted_by & tracer->settings.collected) &&
                  thread->process->departure == STAYING;
    struct pending_touch *pending = wanted ? tasks_spare_touch(tracer->lane) : NULL;
    if (!pending) {
        if (wanted)
            tracer_out_of_memory(tracer);
        thread_resume(tracer, thread, 0);
        return;
    }
    pending->call = *call;
    pending->time_ns = tracer->now;
    pending->changes_names = false;
    pending->root = NULL;

    int result = 0;
    memory_begin(tracer->lane->memory, thread->tid, tracer_file(tracer, thread, TASK_FOLDER));
    enum outcome outcome = examine(tracer, thread, pending, &result);
    memory_end(tracer->lane->memory);
    if (outcome == NEEDS_RESULT)
        tasks_keep_touch(&tracer->tasks, thread);
    if (outcome == RESULT_KNOWN) {
        files_report(tracer, thread->process->pid, pending, result);
        tracer_flush_soon(tracer);
    }
    thread_resume_unlocked(tracer, thread);
}

static void complete(struct tracer *tracer, struct thread *thread, int result)
{
    struct pending_touch *pending = thread->touch;
    const struct call *call = &pending->call;
    pid_t pid = thread->process->pid;

    memory_begin(tracer->lane->memory, thread->tid, tracer_file(tracer, thread, TASK_FOLDER));
    if (is_file_call(call)) {
        files_return(tracer, thread, pending, result);
        files_report(tracer, pid, pending, result);
    } else if (call->touch->call.kind == TOUCH_CALL_IO_URING && result >= 0) {
        touches_io_uring(tracer->touches, pid, pending->time_ns);
    }
    if (is_socket_call(tracer, call))
        sockets_report(tracer, thread, pending, result);
    if (result > 0 && writes_errors(tracer, thread, call))
        error_output_collect(tracer, pid, call, (size_t)result);
    memory_end(tracer->lane->memory);
    tracer_flush_soon(tracer);
}

void touch_return(struct tracer *tracer, struct thread *thread, int result)
{
    complete(tracer, thread, result);
    tasks_drop_touch(&tracer->tasks, thread);
    thread_resume(tracer, thread, 0);
}

void touch_abandon(struct tracer *tracer, struct thread *thread)
{
    /* A connect has contacted its peer even if it never got an answer. */
    if (thread->touch && thread->touch->call.touch->call.kind == TOUCH_CALL_CONNECT)
        complete(tracer, thread, -EINTR);
    tasks_drop_touch(&tracer->tasks, thread);
}
