#include "control/hits.h"

#include "control/detach.h"
#include "control/handoff.h"
#include "emit/answers.h"
#include "emit/send.h"
#include "model/held.h"

#include <tracewire/sdk/base/clock.h>

#define HIT_POLL (100 * TW_MILLISECOND)

static void send_hit(struct tracer *tracer, const struct thread *thread,
                     const struct breakpoint *breakpoint, const struct tw_message *exec)
{
    struct tw_builder *builder = tracer->builder;
    tracer_begin(tracer, TW_CLASS_STATE, TW_STATE_BREAKPOINT_HIT, thread->process->pid);
    tw_build_int(builder, TW_FIELD_BREAKPOINT, breakpoint->number);
    tw_build_string(builder, TW_FIELD_STOP, breakpoint_stop_name(breakpoint->stop));
    tw_build_copy(builder, TW_FIELD_FILENAME, tw_message_get(exec, TW_FIELD_FILENAME));
    tracer_send(tracer);
}

void hits_hold(struct tracer *tracer, struct thread *thread, const struct breakpoint *breakpoint,
               const struct tw_message *exec)
{
    if (TW_ARRAY_ADD(&tracer->held, thread) < 0) {
        tracer_out_of_memory(tracer);
        thread_resume(tracer, thread, 0);
        return;
    }
    send_hit(tracer, thread, breakpoint, exec);
    tracer_tick_by(tracer, tracer->now);
}

bool hits_resume(struct tracer *tracer, pid_t pid, uint64_t request)
{
    /* A process with a held thread is not departing, so resuming frees nothing. */
    const struct process *process = tasks_process(&tracer->tasks, pid);
    struct thread *thread = held_take(tracer, process);
    if (!thread)
        return false;
    for (; thread; thread = held_take(tracer, process))
        thread_resume(tracer, thread, 0);
    answer_begin(tracer, TW_STATE_RESUMED, pid, request);
    tracer_send(tracer);
    return true;
}

/* Ctrl-C and kill must work on a held process too. */
static bool is_told_to_end(struct tracer *tracer, pid_t pid)
{
    int task = procfs_open_task(&tracer->procfs, pid, pid);
    bool told = procfs_read(&tracer->procfs, task, "status") >= 0 &&
                status_has_termination_pending(&tracer->procfs);
    procfs_close_task(task);
    return told;
}

/* Whether the process is no longer held. */
static bool dispose(struct tracer *tracer, struct process *process)
{
    bool has_hook = tracer->settings.on_hit != NULL;
    if (is_told_to_end(tracer, process->pid))
        return hits_resume(tracer, process->pid, 0);
    if (!has_hook && tracer->had_controller)
        return tw_host_query(tracer->host, TW_QUERY_HAS_CONTROLLER) <= 0 &&
               hits_resume(tracer, process->pid, 0);
    if (has_hook && handoff_hook_busy(tracer))
        return false;
    process->for_hook = has_hook;
    detach_begin(tracer, process, DEPART_STOPPED);
    return true;
}

void hits_tick(struct tracer *tracer)
{
    for (uint32_t i = 0; i < tracer->held.count;)
        i = dispose(tracer, tracer->held.items[i]->process) ? 0 : i + 1;
    if (tracer->held.count)
        tracer_tick_by(tracer, tracer->now + HIT_POLL);
}
