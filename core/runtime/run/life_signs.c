#include "runtime/run/life_signs.h"

#include "runtime/run/delivery.h"

#include <tracewire/sdk/base/clock.h>

/* A smaller step of the time of day is let be. */
#define CLOCK_STEP TW_SECOND

void life_signs_plan(struct run *run)
{
    struct life_signs *signs = &run->life_signs;
    bool is_trail = false;

    for (size_t i = 0; i < run->sink_count && !run->command.pid; i++) {
        const struct pieces *pieces = run->sinks[i].pieces;

        is_trail |= pieces != NULL;
        if (pieces && pieces_last_written(pieces) > signs->last_written)
            signs->last_written = pieces_last_written(pieces);
    }
    if (run_backend(run) && (is_trail || run->pipeline->heartbeat))
        signs->state = SIGNS_AWAIT_START;
    signs->start_time = signs->last_beat = tw_clock_now();
}

/* NULL until it has begun. */
static struct stream *own_stream(const struct run *run)
{
    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].source == run_backend(run))
            return &run->streams.items[i];
    }
    return NULL;
}

void life_signs_plan_again(struct run *run)
{
    if (run->life_signs.state != SIGNS_OFF)
        return;
    life_signs_plan(run);
    if (own_stream(run))
        life_signs_start(run, own_stream(run));
}

static void begin(struct run *run, const char *kind, int64_t time)
{
    tw_build_begin(run->builder, TW_CLASS_STREAM, kind);
    tw_build_time(run->builder, time);
}

static void build_counts(struct run *run)
{
    tw_build_uint(run->builder, TW_FIELD_EVENTS, run->last_id);
    loss_build(&run->loss, run->builder);
}

void life_signs_start(struct run *run, struct stream *stream)
{
    struct life_signs *signs = &run->life_signs;
    int64_t gap;

    if (signs->state != SIGNS_AWAIT_START || stream != own_stream(run))
        return;
    signs->wall_offset = tw_clock_wall_offset();
    gap = signs->start_time + signs->wall_offset - signs->last_written;
    signs->state = SIGNS_STARTED;
    begin(run, TW_STREAM_START, signs->start_time);
    if (signs->last_written && gap > 0)
        tw_build_int(run->builder, TW_FIELD_GAP_NS, gap);
    else if (signs->last_written)
        tw_build_error(run->builder, TW_FIELD_GAP_NS, "the clock was set back");
    if (run->pipeline->heartbeat)
        tw_build_int(run->builder, TW_FIELD_INTERVAL_NS, run->pipeline->heartbeat);
    delivery_send_built(run, stream);
}

static void send_heartbeat(struct run *run, int64_t now)
{
    int64_t interval = run->pipeline->heartbeat;

    run->life_signs.last_beat = now - (now - run->life_signs.last_beat) % interval;
    begin(run, TW_STREAM_HEARTBEAT, now);
    build_counts(run);
    tw_build_int(run->builder, TW_FIELD_INTERVAL_NS, interval);
    delivery_send_built(run, own_stream(run));
}

/* A stream has one offset to the time of day, so after a step it goes on as a new stream. */
static void follow_step(struct run *run, struct stream *stream, int64_t step)
{
    struct tw_message *first;

    if (stream->ended || !stream->first || !stream->clock.has_wall_offset ||
        !source_is_backend(stream->source))
        return;
    build_copy_without(run->builder, stream->first,
                       (const char *[]){TW_FIELD_WALL_OFFSET_NS, NULL});
    tw_build_int(run->builder, TW_FIELD_WALL_OFFSET_NS, stream->clock.wall_offset_ns + step);
    if (!(first = tw_build_finish(run->builder))) {
        delivery_note_no_memory(run);
        return;
    }
    tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
    delivery_send_built(run, stream);
    run_lock(run);
    first->source = stream->number = run->source_count + run->extra_streams++;
    run_unlock(run);
    stream->clock = source_clock_of(first);
    tw_message_unref(stream->first);
    stream->first = first;
    delivery_begin_stream(run, stream);
}

bool life_signs_review(struct run *run)
{
    struct life_signs *signs = &run->life_signs;
    int64_t interval = run->pipeline->heartbeat, now, step;
    bool beats, steps;

    run->consumer.wake_time = 0;
    if (signs->state != SIGNS_STARTED)
        return false;
    now = tw_clock_now();
    /* The machine has slept, or its clock was set. The second look rules out a preempted reading.
     */
    step = tw_clock_wall_offset() - signs->wall_offset;
    steps = llabs(step) > CLOCK_STEP &&
            llabs(tw_clock_wall_offset() - signs->wall_offset - step) < CLOCK_STEP;
    for (size_t i = 0; steps && i < run->streams.count; i++)
        follow_step(run, &run->streams.items[i], step);
    signs->wall_offset += steps ? step : 0;
    beats = interval && now >= signs->last_beat + interval;
    if (beats)
        send_heartbeat(run, now);
    run->consumer.wake_time = interval ? signs->last_beat + interval : 0;
    return beats || steps;
}

void life_signs_stop(struct run *run, struct stream *stream)
{
    if (run->life_signs.state != SIGNS_STARTED || stream != own_stream(run))
        return;
    run->life_signs.state = SIGNS_STOPPED;
    begin(run, TW_STREAM_STOP, tw_clock_now());
    build_counts(run);
    tw_build_string(run->builder, TW_FIELD_REASON,
                    run->timed_out     ? "time-limit"
                    : run->interrupted ? "signal"
                    : run->failed      ? "failure"
                                       : "ended");
    delivery_send_built(run, stream);
}
