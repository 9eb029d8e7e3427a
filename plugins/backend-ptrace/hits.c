/* Threads held at a breakpoint, until a sink answers or the on-hit command is free. */
#include "tracer.h"

#include <stdlib.h>

#define HIT_POLL (100 * MILLISECONDS)

struct hit {
    struct hit *next;
    struct thread *thread;
};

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
    struct hit *hit = calloc(1, sizeof *hit);
    if (!hit) {
        tracer_out_of_memory(tracer);
        thread_resume(tracer, thread, 0);
        return;
    }
    send_hit(tracer, thread, breakpoint, exec);
    struct hit **link = &tracer->hits;
    while (*link)
        link = &(*link)->next;
    hit->thread = thread;
    *link = hit;
    tracer_tick_by(tracer, tracer->now);
}

static struct thread *unlink_at(struct hit **link)
{
    struct hit *hit = *link;
    struct thread *thread = hit->thread;
    *link = hit->next;
    free(hit);
    return thread;
}

struct thread *hits_take(struct tracer *tracer, const struct process *process)
{
    for (struct hit **link = &tracer->hits; *link; link = &(*link)->next)
        if ((*link)->thread->process == process)
            return unlink_at(link);
    return NULL;
}

void hits_forget(struct tracer *tracer, const struct thread *thread)
{
    for (struct hit **link = &tracer->hits; *link; link = &(*link)->next) {
        if ((*link)->thread == thread) {
            unlink_at(link);
            return;
        }
    }
}

bool hits_resume(struct tracer *tracer, pid_t pid, uint64_t request)
{
    /* A process with a held thread is not departing, so resuming frees nothing. */
    const struct process *process = tasks_process(&tracer->tasks, pid);
    struct thread *thread = hits_take(tracer, process);
    if (!thread)
        return false;
    for (; thread; thread = hits_take(tracer, process))
        thread_resume(tracer, thread, 0);
    requests_begin_answer(tracer, TW_STATE_RESUMED, pid, request);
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
    for (struct hit *hit = tracer->hits; hit;)
        hit = dispose(tracer, hit->thread->process) ? tracer->hits : hit->next;
    if (tracer->hits)
        tracer_tick_by(tracer, tracer->now + HIT_POLL);
}

void hits_finish(struct tracer *tracer)
{
    while (tracer->hits)
        unlink_at(&tracer->hits);
}
