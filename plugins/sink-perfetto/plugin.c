/* sink-perfetto: gives each message its place in time, and hands it to the part that draws it. */
#include "kernel/kernel.h"
#include "kernel/pairs.h"
#include "notices.h"
#include "programs/dependencies.h"
#include "programs/programs.h"
#include "trace/entry.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/exec/collected.h>
#include <tracewire/sdk/source.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/event.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct source {
    struct tw_source_clock clock;
    int64_t time; /* the latest so far */
    bool on_timeline;
    struct programs programs;
    struct tasks tasks;
};

struct perfetto {
    struct tw_host *host;
    struct writer writer;
    struct notices notices;
    struct dependencies *dependencies; /* NULL until a source says that it has file events */
    struct tw_idmap sources;
    const struct source *first; /* the first on the timeline, whose clock the viewer shows */
    int64_t end_signal;
};

static struct source *get_source(struct perfetto *sink, uint32_t number)
{
    struct source *source = tw_idmap_get_ptr(&sink->sources, number);

    if (source)
        return source;
    source = entry_add(&sink->sources, number, sizeof(*source), &sink->writer);
    if (!source)
        return NULL;
    source->tasks.writer = &sink->writer;
    programs_init(&source->programs, &sink->writer, number);
    return source;
}

/* At a source's first time: says whatever makes its times less than they seem. */
static void join_timeline(struct perfetto *sink, struct source *source,
                          const struct tw_message *message, bool timed)
{
    uint32_t number = tw_message_source(message);
    int64_t time = source->time, wall;

    source->on_timeline = true;
    if (!timed)
        notices_remark(&sink->notices, number, "no times: only order and durations are real", time);
    else if (tw_message_get(message, TW_FIELD_TICKS))
        notices_remark(&sink->notices, number, "the clock counts ticks, drawn as ns", time);
    if (sink->first) {
        if (!tw_source_clocks_same(&source->clock, &sink->first->clock))
            notices_remark(&sink->notices, number,
                           "another clock or boot: not aligned with the rest", time);
        return;
    }
    sink->first = source;
    if (source->clock.has_wall_offset &&
        !__builtin_add_overflow(source->clock.wall_offset_ns, time, &wall) && wall >= 0)
        writer_add_clock(&sink->writer, time, wall);
    notices_add_deferred(&sink->notices, time);
}

/* Perfetto has no time before 0. */
static bool read_time(const struct tw_message *message, int64_t *time)
{
    if (tw_message_time(message, time) != TW_OK &&
        tw_value_int(tw_message_get(message, TW_FIELD_TICKS), time) != TW_OK)
        return false;
    if (*time < 0)
        *time = 0;
    return true;
}

static void draw(struct perfetto *sink, struct source *source, const struct tw_message *message)
{
    bool is_trace = tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE);
    bool is_exec = tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC);
    int64_t time;
    bool timed = read_time(message, &time);

    if (!timed)
        time = source->on_timeline || !sink->first ? source->time : sink->first->time;
    if (source->time < time)
        source->time = time;
    if (!source->on_timeline && (timed || is_trace || is_exec))
        join_timeline(sink, source, message, timed);

    source->tasks.losses += tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS);
    if (is_trace) {
        time = kernel_draw(&source->tasks, message, time, timed);
        if (source->time < time)
            source->time = time;
    } else if (is_exec) {
        programs_exec(&source->programs, message, time);
    } else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD)) {
        programs_fork(&source->programs, message, time);
    } else if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT) ||
               tw_message_is(message, TW_CLASS_STATE, TW_STATE_DETACHED)) {
        programs_end(&source->programs, message, time);
    } else if (tw_event_is_touch(message)) {
        programs_touch(&source->programs, message, time);
    } else if (tw_event_is_notice(message) && sink->first) {
        notices_add(&sink->notices, message, time);
    } else if (tw_event_is_notice(message)) {
        notices_defer(&sink->notices, message);
    }
}

static int check_memory(struct perfetto *sink)
{
    return sink->writer.failed ? tw_host_fail(sink->host, -ENOMEM, "out of memory") : 0;
}

static int perfetto_write(void *instance, const struct tw_message *message)
{
    struct perfetto *sink = instance;
    struct source *source;

    if (!sink->dependencies && tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE) &&
        tw_source_collected(message, TW_EVENT_FILE)) {
        sink->dependencies = dependencies_create(&sink->writer);
        sink->writer.failed |= !sink->dependencies;
    }
    if (sink->dependencies)
        dependencies_add(sink->dependencies, message);
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END)) {
        tw_value_int(tw_message_get(message, TW_FIELD_SIGNAL), &sink->end_signal);
        return 0;
    }
    source = get_source(sink, tw_message_source(message));
    if (source && !tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        draw(sink, source, message);
    else if (source && !source->on_timeline)
        source->clock = tw_source_clock_of(message);
    return check_memory(sink);
}

static int perfetto_finish(void *instance)
{
    struct perfetto *sink = instance;
    struct tw_description signal = tw_describe_signal(sink->end_signal);
    char why[sizeof(signal) + 64] = "still running when the trace ended";
    size_t cursor = 0;

    /* After a failed allocation, string numbers may be missing from the file: add nothing. */
    if (sink->writer.failed)
        return 0;
    if (sink->end_signal)
        snprintf(why, sizeof(why), "still running when the trace ended with %s", signal.text);
    for (struct source *source; (source = tw_idmap_next_ptr(&sink->sources, &cursor, NULL));) {
        programs_end_slices(&source->programs, source->time, why);
        pairs_end(&source->tasks);
        tasks_end_slices(&source->tasks, source->time, why);
        if (source->tasks.scheduling.has_gap)
            notices_remark(&sink->notices, source->programs.source,
                           "some switches were not recorded: those spans are left blank",
                           source->tasks.scheduling.gap_time);
    }
    notices_add_deferred(&sink->notices, 0);
    if (sink->dependencies && sink->first && tw_sink_selection(sink->host))
        notices_remark(&sink->notices, 0,
                       "the arrows and the critical path cover only the selected events",
                       sink->first->time);
    if (sink->dependencies)
        dependencies_draw(sink->dependencies);
    /* The viewer refuses an empty file. */
    if (sink->writer.last_track == 0 && !sink->first)
        notices_remark(&sink->notices, 0, "the trace is empty", 0);
    return check_memory(sink);
}

static int perfetto_start(void *instance)
{
    struct perfetto *sink = instance;

    sink->writer.output = tw_sink_output(sink->host);
    return 0;
}

static int perfetto_create(struct tw_host *host, void **instance)
{
    struct perfetto *sink = calloc(1, sizeof(*sink));

    if (!sink)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    sink->host = host;
    sink->notices.writer = &sink->writer;
    *instance = sink;
    return 0;
}

static void perfetto_destroy(void *instance)
{
    struct perfetto *sink = instance;
    size_t cursor = 0;

    for (struct source *source; (source = tw_idmap_next_ptr(&sink->sources, &cursor, NULL));) {
        programs_finish(&source->programs);
        tasks_finish(&source->tasks);
        free(source);
    }
    tw_idmap_finish(&sink->sources);
    dependencies_destroy(sink->dependencies);
    notices_finish(&sink->notices);
    writer_finish(&sink->writer);
    free(sink);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_MACHINE_OUTPUT | TW_SINK_BINARY_OUTPUT | TW_SINK_ANY_THREAD,
        .name = "perfetto",
        .summary = "Write a timeline that the Perfetto UI opens.",
        .default_filter =
            "warning,error,new-child,exec,tracee-spawn,trace-event,file,network,stderr,stdout",
        .create = perfetto_create,
        .destroy = perfetto_destroy,
        .start = perfetto_start,
        .finish = perfetto_finish,
        .write = perfetto_write,
    };

    return index == 0 ? &plugin : NULL;
}
