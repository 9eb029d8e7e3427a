#include "emit/answers.h"

#include "emit/send.h"

void answer_begin(struct tracer *tracer, const char *kind, pid_t pid, uint64_t request)
{
    tracer_begin(tracer, TW_CLASS_STATE, kind, pid);
    if (request)
        tw_build_uint(tracer->builder, TW_FIELD_REQUEST, request);
    tracer_tick_by(tracer, tracer->now); /* someone is waiting for it */
}

void answer_breakpoint_set(struct tracer *tracer, const struct breakpoint *breakpoint,
                           uint64_t request)
{
    answer_begin(tracer, TW_STATE_BREAKPOINT_SET, 0, request);
    tw_build_int(tracer->builder, TW_FIELD_BREAKPOINT, breakpoint->number);
    tw_build_string(tracer->builder, TW_FIELD_SPEC, breakpoint->spec);
    tw_build_bool(tracer->builder, TW_FIELD_ENABLED, breakpoint->enabled);
    tracer_send(tracer);
}

void answer_detached(struct tracer *tracer, pid_t pid, uint64_t request, bool stopped)
{
    answer_begin(tracer, TW_STATE_DETACHED, pid, request);
    tw_build_bool(tracer->builder, TW_FIELD_STOPPED, stopped);
    tracer_send(tracer);
}

void answer_detach_failed(struct tracer *tracer, pid_t pid, uint64_t request)
{
    if (!request)
        return;
    answer_begin(tracer, TW_REQUEST_DETACH TW_STATE_ERROR_SUFFIX, pid, request);
    tw_build_string(tracer->builder, TW_FIELD_MESSAGE, "the process ended first");
    tracer_send(tracer);
}
