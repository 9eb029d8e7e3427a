/* What the kernel's tracers have timed themselves, which needs no times in the trace. */
#include "pairs.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>

#include <stdio.h>

int time_function(struct latency *latency, const struct tw_trace_event *event,
                  const struct delay_task *task)
{
    struct tables *tables = &latency->tables;
    struct tw_call call;
    int ended = tw_calls_add(&latency->calls, event, &call);

    if (ended <= 0)
        return ended;
    latency->without_self += !call.has_self;
    if (!call.name)
        return 0;

    uint32_t name = tables_name(tables, tw_intern_get(&latency->calls.names, call.name, NULL));
    struct sample sample = sample_until(event, task, call.total_ns);
    sample.row = tables_find_row(tables, FUNCTIONS, name, -1);
    if (sample.row && call.has_self)
        tables_row(tables, sample.row)->self_ns += call.self_ns;
    return tables_count(tables, &sample);
}

static uint64_t number_in(const struct tw_trace_event *event, const char *field)
{
    int64_t number = 0;

    return tw_trace_event_number(event, field, &number) && number > 0 ? number : 0;
}

static const char *timerlat_context(const struct tw_trace_event *event)
{
    static const char *const contexts[] = {"irq", "thread", "user-ret"};
    const char *text = tw_trace_event_text(event, "context");
    uint64_t number = number_in(event, "context");

    if (text && (*text < '0' || *text > '9'))
        return text;
    return number < TW_COUNT_OF(contexts) ? contexts[number] : "other";
}

int time_sample(struct latency *latency, const struct tw_trace_event *event,
                const struct delay_task *task)
{
    struct tables *tables = &latency->tables;
    struct sample sample = sample_until(event, task, number_in(event, "timer_latency"));
    uint64_t inner = number_in(event, "duration"), outer = number_in(event, "outer_duration");
    char name[64];

    /* The other two report the longest in a period, in microseconds, when that period ends. */
    if (tw_word_is(event->name, "timerlat")) {
        snprintf(name, sizeof(name), "timerlat %.32s", timerlat_context(event));
    } else {
        snprintf(name, sizeof(name), "%s", event->name);
        sample.duration_ns =
            (number_in(event, "max_sample") + (inner > outer ? inner : outer)) * TW_MICROSECOND;
    }
    sample.row = tables_find_row(tables, TRACERS, tables_name(tables, name), sample.cpu);
    return tables_count(tables, &sample);
}

int time_worst_case(struct latency *latency, const struct tw_message *source_end)
{
    const struct tw_value *worst = tw_message_get(source_end, TW_TRACE_WORST_CASE);
    struct tables *tables = &latency->tables;
    struct sample sample = {.start_ns = -1};
    const char *tracer = "", *comm = NULL, *function = NULL;
    int64_t pid = -1, cpu = -1;

    if (tw_value_uint(tw_value_get(worst, "duration_ns"), &sample.duration_ns) != TW_OK)
        return 0;
    tw_value_bytes(tw_message_get(source_end, TW_FIELD_TRACER), &tracer, NULL);
    tw_value_bytes(tw_value_get(worst, TW_FIELD_COMM), &comm, NULL);
    tw_value_bytes(tw_value_get(worst, "started_at"), &function, NULL);
    tw_value_int(tw_value_get(worst, "pid"), &pid);
    tw_value_int(tw_value_get(worst, TW_FIELD_CPU), &cpu);

    struct delay_task *task = delay_task_get(&latency->delay, latency->source, pid);
    delay_task_name(&latency->delay, task, comm);
    sample.task = task ? task->number : 0;
    sample.pid = (int32_t)pid;
    sample.cpu = (int16_t)cpu;
    sample.row = tables_add_row(tables, TRACERS, tables_name(tables, tracer), sample.cpu);
    if (sample.row)
        tables_row(tables, sample.row)->started_at = tables_name(tables, function);
    return tables_count(tables, &sample);
}
