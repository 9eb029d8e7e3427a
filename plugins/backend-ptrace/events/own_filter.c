#include "events/own_filter.h"

#include "emit/notices.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

/*
 * The kernel prefers a listener to a tracer, so a call that goes to one would run unseen. The stop
 * at a call's entry comes before any filter, and is used from here on, in new children too.
 */
static void expect_listener(struct thread *caller, bool all_threads)
{
    caller->stops_at_every_call = true;
    for (struct thread *each = caller->process->threads; all_threads && each; each = each->next) {
        if (!each->stops_at_every_call && !each->exec.passed)
            ptrace(PTRACE_INTERRUPT, each->tid, 0, 0);
        each->stops_at_every_call = true;
    }
}

void own_filter_watch(struct tracer *tracer, struct thread *thread, const struct call *call)
{
    if (!tracer->filtered)
        return;
    bool is_prctl = call->type->kind == CALL_PRCTL;
    uint32_t operation = (uint32_t)call->args[0], flags = (uint32_t)call->args[1];
    thread->process->has_own_filter |= !is_prctl || operation == PR_SET_SECCOMP;
    if (is_prctl ? operation == PR_SET_SECCOMP && flags == SECCOMP_MODE_STRICT
                 : operation == SECCOMP_SET_MODE_STRICT && !flags)
        notice_process(tracer, thread->process->pid, NULL,
                       " asks for seccomp's strict mode, which fails with EINVAL under "
                       "tracewire's filter (--seccomp off avoids this)");
    else if (!is_prctl && operation == SECCOMP_SET_MODE_FILTER &&
             (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER))
        expect_listener(thread, flags & SECCOMP_FILTER_FLAG_TSYNC);
}
