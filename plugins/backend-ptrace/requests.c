#include "requests.h"

#include "control/detach.h"
#include "control/handoff.h"
#include "control/hits.h"
#include "emit/answers.h"
#include "emit/send.h"
#include "waiting/waiting.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static pid_t pid_of(const struct tw_message *request)
{
    int32_t pid = 0;
    tw_message_pid(request, &pid);
    return pid;
}

static void begin_refusal(struct tracer *tracer, const struct tw_message *request, const char *why)
{
    char kind[128];
    snprintf(kind, sizeof kind, "%.100s" TW_STATE_ERROR_SUFFIX, tw_message_kind(request));
    answer_begin(tracer, kind, pid_of(request), tw_message_id(request));
    tw_build_string(tracer->builder, TW_FIELD_MESSAGE, why);
}

static void refuse(struct tracer *tracer, const struct tw_message *request, const char *why)
{
    begin_refusal(tracer, request, why);
    tracer_send(tracer);
}

static bool flag_of(const struct tw_message *request, const char *key, bool if_absent)
{
    int flag = if_absent;
    tw_value_bool(tw_message_get(request, key), &flag);
    return flag;
}

static void set_breakpoint(struct tracer *tracer, const struct tw_message *request)
{
    const struct tw_value *which = tw_message_get(request, TW_FIELD_BREAKPOINT);
    int64_t number = 0;
    tw_value_int(which, &number);
    struct breakpoint *breakpoint = breakpoints_find(&tracer->breakpoints, number);
    if (which && !breakpoint) {
        refuse(tracer, request, "there is no such breakpoint");
        return;
    }
    char error[BREAKPOINT_ERROR_SIZE] = "a new breakpoint needs a spec";
    const char *spec;
    if (tw_value_bytes(tw_message_get(request, TW_FIELD_SPEC), &spec, NULL) == TW_OK)
        breakpoint = breakpoints_set(&tracer->breakpoints, number, spec, error);
    if (!breakpoint) {
        refuse(tracer, request, error);
        return;
    }
    breakpoint->enabled = flag_of(request, TW_FIELD_ENABLED, true);
    answer_breakpoint_set(tracer, breakpoint, tw_message_id(request));
}

static void remove_breakpoint(struct tracer *tracer, const struct tw_message *request)
{
    int64_t number = 0;
    tw_value_int(tw_message_get(request, TW_FIELD_BREAKPOINT), &number);
    if (breakpoints_remove(&tracer->breakpoints, number) < 0) {
        refuse(tracer, request, "there is no such breakpoint");
        return;
    }
    answer_begin(tracer, TW_STATE_BREAKPOINT_REMOVED, 0, tw_message_id(request));
    tw_build_int(tracer->builder, TW_FIELD_BREAKPOINT, number);
    tracer_send(tracer);
}

static void resume(struct tracer *tracer, const struct tw_message *request)
{
    if (!hits_resume(tracer, pid_of(request), tw_message_id(request)))
        refuse(tracer, request, "the process is not held at a breakpoint");
}

static void detach(struct tracer *tracer, const struct tw_message *request)
{
    struct process *process = tasks_process(&tracer->tasks, pid_of(request));
    if (!process) {
        refuse(tracer, request, "the process is not being traced");
    } else if (process->departure != STAYING) {
        refuse(tracer, request, "the process is already being detached");
    } else if (process->checks) {
        refuse(tracer, request, "the process is a sanitizer's leak checker");
    } else if (tracer->filtered && !flag_of(request, TW_FIELD_FORCE, false)) {
        begin_refusal(tracer, request,
                      "the process keeps its seccomp filter, so once detached it cannot exec "
                      "(--seccomp off avoids this)");
        tw_build_bool(tracer->builder, TW_FIELD_NEEDS_FORCE, true);
        tracer_send(tracer);
    } else {
        bool stopped = flag_of(request, TW_FIELD_STOPPED, false);
        process->detach_request = tw_message_id(request);
        detach_begin(tracer, process, stopped ? DEPART_STOPPED : DEPART_RUNNING);
    }
}

/* A held or stopped process is woken, or the signal would only wait. */
static int signal_process(struct tracer *tracer, struct process *process, int signal_number)
{
    if (kill(process->pid, signal_number) < 0)
        return -errno;
    if (signal_number == SIGKILL)
        return 0;
    if (process->job_stopped && signal_number != SIGSTOP)
        kill(process->pid, SIGCONT);
    hits_resume(tracer, process->pid, 0);
    return 0;
}

static void signal_everything(struct tracer *tracer, int signal_number)
{
    size_t cursor = 0;
    for (struct process *process; (process = tasks_next_process(&tracer->tasks, &cursor));) {
        process->signal_for_children = signal_number;
        signal_process(tracer, process, signal_number);
    }
    /* The trace waits for the command even if that was detached. */
    pid_t root = tracer->root.pid;
    handoff_signal(tracer, 0, signal_number);
    if (!tracer->root.ended && !tasks_process(&tracer->tasks, root) &&
        !handoff_signal(tracer, root, 0))
        kill(root, signal_number);
}

static void terminate(struct tracer *tracer, const struct tw_message *request)
{
    const struct tw_value *given = tw_message_get(request, TW_FIELD_SIGNAL);
    int64_t number = given ? 0 : SIGTERM;
    tw_value_int(given, &number);
    if (number < 1 || number >= NSIG) {
        refuse(tracer, request, "there is no such signal");
        return;
    }
    int32_t pid = 0;
    int error = 0;
    if (tw_message_pid(request, &pid) != TW_OK)
        signal_everything(tracer, (int)number);
    else if (tasks_process(&tracer->tasks, pid))
        error = signal_process(tracer, tasks_process(&tracer->tasks, pid), (int)number);
    else if (pid <= 0 || !handoff_signal(tracer, pid, (int)number))
        error = -ESRCH;
    if (error) {
        refuse(tracer, request,
               error == -ESRCH ? "the process is not being traced" : strerror(-error));
        return;
    }
    answer_begin(tracer, TW_STATE_TERMINATED, pid, tw_message_id(request));
    tw_build_int(tracer->builder, TW_FIELD_SIGNAL, number);
    tracer_send(tracer);
}

static void report_waiting(struct tracer *tracer, const struct tw_message *request)
{
    waiting_answer(tracer->host, tracer->builder, request, &tracer->tasks.processes);
}

void requests_serve(struct tracer *tracer, const struct tw_message *request)
{
    static const struct {
        const char *kind;
        void (*serve)(struct tracer *tracer, const struct tw_message *request);
    } services[] = {
        {TW_REQUEST_SET_BREAKPOINT, set_breakpoint},
        {TW_REQUEST_REMOVE_BREAKPOINT, remove_breakpoint},
        {TW_REQUEST_RESUME, resume},
        {TW_REQUEST_DETACH, detach},
        {TW_REQUEST_TERMINATE, terminate},
        {TW_REQUEST_WAITING, report_waiting},
    };
    for (size_t i = 0; i < sizeof services / sizeof *services; i++) {
        if (strcmp(tw_message_kind(request), services[i].kind) == 0) {
            services[i].serve(tracer, request);
            return;
        }
    }
    refuse(tracer, request, "the ptrace backend does not know this request");
}
