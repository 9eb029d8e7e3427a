#include "runtime/run/life_signs.h"

#include <tracewire/sdk/base/clock.h>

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

bool life_signs_begin_late(struct run *run)
{
    if (run->life_signs.state != SIGNS_OFF || !run->pipeline->heartbeat)
        return false;
    run->life_signs = (struct life_signs){SIGNS_AWAIT_START, tw_clock_now(), 0, tw_clock_now()};
    return true;
}

int64_t life_signs_next_beat(const struct run *run)
{
    int64_t interval = run->pipeline->heartbeat;

    return interval && run->life_signs.state == SIGNS_STARTED ? run->life_signs.last_beat + interval
                                                              : 0;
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

void life_signs_build_start(struct run *run)
{
    struct life_signs *signs = &run->life_signs;
    int64_t gap = signs->start_time + tw_clock_wall_offset() - signs->last_written;

    signs->state = SIGNS_STARTED;
    begin(run, TW_STREAM_START, signs->start_time);
    if (signs->last_written && gap > 0)
        tw_build_int(run->builder, TW_FIELD_GAP_NS, gap);
    else if (signs->last_written)
        tw_build_error(run->builder, TW_FIELD_GAP_NS, "the clock was set back");
    if (run->pipeline->heartbeat)
        tw_build_int(run->builder, TW_FIELD_INTERVAL_NS, run->pipeline->heartbeat);
}

void life_signs_build_heartbeat(struct run *run, int64_t now)
{
    int64_t interval = run->pipeline->heartbeat;

    run->life_signs.last_beat = now - (now - run->life_signs.last_beat) % interval;
    begin(run, TW_STREAM_HEARTBEAT, now);
    build_counts(run);
    tw_build_int(run->builder, TW_FIELD_INTERVAL_NS, interval);
}

void life_signs_build_stop(struct run *run)
{
    run->life_signs.state = SIGNS_STOPPED;
    begin(run, TW_STREAM_STOP, tw_clock_now());
    build_counts(run);
    tw_build_string(run->builder, TW_FIELD_REASON,
                    run->timed_out     ? "time-limit"
                    : run->interrupted ? "signal"
                    : run->failed      ? "failure"
                                       : "ended");
}
