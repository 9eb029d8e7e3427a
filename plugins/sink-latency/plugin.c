/* sink-latency: who waited for a CPU, and how long did calls, interrupts and functions take? */
#include "pairs.h"
#include "print.h"

#include <tracewire/sdk/base/words.h>

#define KEPT_ROLES 32

static const struct tw_option options[] = {TW_REPORT_OPTION_FORMAT, TW_REPORT_OPTION_TOP};

/* What is recorded beside a command, and how it may come. */
static const char *const needed[] = {
    "ftrace:sched:sched_switch",     "ftrace:sched:sched_wakeup",
    "ftrace:sched:sched_wakeup_new", "ftrace:raw_syscalls:sys_enter",
    "ftrace:raw_syscalls:sys_exit",  "ftrace:irq:irq_handler_entry",
    "ftrace:irq:irq_handler_exit",   "ftrace:irq:softirq_entry",
    "ftrace:irq:softirq_exit",       TW_NEED_PACKS,
};

/* The fields of the most frequent events that play no part in timing them. */
static const char *const unused[] = {
    "fields.args",      "fields.comm",      "fields.prio",      "fields.target_cpu",
    "fields.prev_comm", "fields.prev_prio", "fields.next_prio",
};

static void latency_destroy(void *instance)
{
    latency_finish(instance);
    tw_report_destroy(instance);
}

static int latency_create(struct tw_host *host, void **instance)
{
    int error = tw_report_create_streaming(host, sizeof(struct latency), instance);

    if (error < 0)
        return error;
    error = latency_init(*instance) < 0 ? -ENOMEM : tw_trace_event_skip_rest(host);
    for (size_t i = 0; error == 0 && i < TW_COUNT_OF(unused); i++)
        error = tw_sink_skip_field(host, unused[i]);
    for (size_t i = 0; error == 0 && i < TW_COUNT_OF(needed); i++)
        error = tw_sink_need(host, needed[i]);
    if (error == 0)
        return 0;
    latency_destroy(*instance);
    return tw_host_fail(host, -ENOMEM, "out of memory");
}

/* An exit record has its own duration, so a function is timed in a trace without times too. */
static int time_functions(struct latency *latency, const struct tw_trace_event *event)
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
    struct sample sample = {
        .start_ns = event->has_time ? (int64_t)(event->time_ns - call.total_ns) : -1,
        .duration_ns = call.total_ns,
        .row = tables_find_row(tables, FUNCTIONS, name, -1),
        .pid = event->pid,
        .cpu = event->cpu <= INT16_MAX ? event->cpu : -1,
    };
    if (sample.row && call.has_self)
        tables_row(tables, sample.row)->self_ns += call.self_ns;
    latency_name_task(latency, &sample, event);
    return tables_count(tables, &sample);
}

static enum role role_of(const char *name)
{
    static const struct {
        const char *name;
        enum role role;
    } whole[] = {{"sched_switch", SWITCH},
                 {"sched_waking", WAKING},
                 {"sched_wakeup", WAKEUP},
                 {"sched_wakeup_new", WAKEUP_NEW}},
      starts[] = {{"sys_enter", CALL_ENTRY},
                  {"sys_exit", CALL_EXIT},
                  {"funcgraph_", FUNCTION},
                  {"sched_", NONE},
                  {"sys_", NONE}};

    for (size_t i = 0; i < TW_COUNT_OF(whole); i++) {
        if (tw_word_is(name, whole[i].name))
            return whole[i].role;
    }
    for (size_t i = 0; i < TW_COUNT_OF(starts); i++) {
        if (tw_word_starts_with(name, starts[i].name))
            return starts[i].role;
    }
    return OTHER;
}

static int add_event(struct latency *latency, const struct tw_trace_event *event, enum role role)
{
    int error = latency_note_event(latency, event);

    if (error < 0)
        return error;
    if (role == FUNCTION)
        return time_functions(latency, event);
    if (!event->has_time) {
        latency->untimed++;
        return 0;
    }
    if (role == CALL_ENTRY || role == CALL_EXIT)
        return pair_syscalls(latency, event, role);
    if (role == OTHER)
        return pair_interrupts(latency, event);
    return role == NONE ? 0 : pair_wakeups(latency, event, role);
}

static int latency_write(void *instance, const struct tw_message *message)
{
    struct latency *latency = instance;
    struct tw_trace_events events = tw_trace_events_of(message);
    const struct tw_trace_event *event = &events.current;

    /* In a pack, the events of one name share its text. */
    struct known {
        const char *name;
        enum role role;
    } roles[KEPT_ROLES] = {0};

    while (tw_trace_events_next(&events)) {
        struct known *known = &roles[(uintptr_t)event->name % KEPT_ROLES];

        if (known->name != event->name)
            *known = (struct known){event->name, role_of(event->name)};
        if (add_event(latency, event, known->role) < 0)
            return tw_report_out_of_memory(&latency->report);
    }
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS))
        latency_note_loss(latency, message);
    return tw_report_write_gaps(instance, message);
}

static int latency_answer(void *instance)
{
    struct latency *latency = instance;
    struct tw_report *report = &latency->report;
    int error = latency_count_rest(latency);

    tw_report_begin(report, "latency");
    tw_report_caveat(report, latency->untimed, "event", "without a time in seconds");
    tw_report_caveat(report, latency->discarded, "pair",
                     "of events left out, as records were lost or time went back in between");
    tw_report_caveat(report, latency->late_losses, "loss",
                     "known too late to leave out all that other CPUs did meanwhile");
    tw_report_caveat(report, latency->calls.untimed, "function call", "without a duration");
    tw_report_caveat(report, latency->without_self, "function call",
                     "with no entry in the trace, and so left out of self times");
    tables_sort(&latency->tables);
    if (report->json)
        print_json(report, &latency->tables);
    else
        print_text(report, &latency->tables, latency->events);
    return tw_report_end(report, error);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_ANY_THREAD,
        .name = "latency",
        .summary = "Time the waits for a CPU, system calls, interrupts and traced functions.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = "warning,error,trace-event",
        .default_backend = "ftrace", /* the stops of ptrace would be timed as waits */
        .create = latency_create,
        .destroy = latency_destroy,
        .write = latency_write,
        .finish = latency_answer,
    };

    return index == 0 ? &plugin : NULL;
}
