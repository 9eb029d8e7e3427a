#include "runtime/run/ending.h"

#include "runtime/control/signals.h"
#include "runtime/run/delivery.h"
#include "runtime/run/life_signs.h"
#include "runtime/run/selecting.h"

#include <tracewire/sdk/base/words.h>

void ending_take_recorded(struct run *run, const struct tw_message *end)
{
    run_lock(run);
    run->cut_short |= message_flag(end, TW_FIELD_INTERRUPTED);
    run_unlock(run);
    run->is_excerpt |= message_flag(end, TW_FIELD_EXCERPT);
    selecting_note_end(run, end);
    if (run->recorded_end && !message_flag(run->recorded_end, TW_FIELD_CONTINUED)) {
        tw_message_unref(end);
        return;
    }
    tw_message_unref(run->recorded_end);
    run->recorded_end = end;
}

void ending_end_stream(struct run *run, struct stream *stream)
{
    if (stream->ended)
        return;
    life_signs_stop(run, stream);
    stream->ended = true;
    run->is_excerpt |= stream->awaits_piece;
    tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
    delivery_send_built(run, stream);
}

static void build_ending(struct run *run)
{
    static const char own_fields[] =
        TW_FIELD_LOST " " TW_FIELD_INTERRUPTED " " TW_FIELD_CONTINUED " " TW_FIELD_EXCERPT
                      " " TW_FIELD_FILTERED " " TW_FIELD_FILTERED_HERE;
    int status = run_status(run);

    if (!run->recorded_end || run->failed) {
        tw_build_int(run->builder, TW_FIELD_EXIT_STATUS, status < 0 ? 128 - status : status);
        if (status < 0)
            tw_build_int(run->builder, TW_FIELD_SIGNAL, -status);
        return;
    }
    for (const struct tw_value *field = tw_value_first(tw_message_fields(run->recorded_end)); field;
         field = tw_value_next(field)) {
        if (!tw_word_is_in(field->key, own_fields))
            tw_build_copy(run->builder, field->key, field);
    }
}

/* Whether the inputs are one recording, or the pieces of one. */
static bool replays_one_trace(const struct run *run)
{
    for (size_t i = 0; run->source_count > 1 && i < run->streams.count; i++) {
        const char *series = run->streams.items[i].piece.series;

        if (!series[0] || strcmp(series, run->streams.items[0].piece.series) != 0)
            return false;
    }
    return true;
}

void ending_end_trace(struct run *run)
{
    uint64_t recorded = 0;

    for (size_t i = 0; i < run->streams.count; i++)
        ending_end_stream(run, &run->streams.items[i]);
    if (!replays_one_trace(run)) {
        tw_message_unref(run->recorded_end);
        run->recorded_end = NULL;
    }
    /* The recording's total still holds if its loss records were filtered out of it. */
    if (run->recorded_end && !run->pipeline->since.text && !run->pipeline->before.text)
        run->loss.is_partial |= tw_value_uint(tw_message_get(run->recorded_end, TW_FIELD_LOST),
                                              &recorded) == TW_PARTIAL;
    if (recorded > run->loss.count)
        run->loss.count = recorded;
    tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_END);
    build_ending(run);
    loss_build(&run->loss, run->builder);
    if (run->is_excerpt)
        tw_build_bool(run->builder, TW_FIELD_EXCERPT, true);
    run_lock(run);
    if (run->cut_short || signals_termination_is_pending(run))
        tw_build_bool(run->builder, TW_FIELD_INTERRUPTED, true);
    run_unlock(run);
    if (run->timed_out)
        tw_build_bool(run->builder, TW_FIELD_TIMED_OUT, true);
    delivery_send_end(run, NULL, NULL);
}

void ending_end_early(struct sink *sink, bool continues)
{
    struct run *run = sink->run;

    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].ended)
            continue;
        tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
        if (continues)
            tw_build_bool(run->builder, TW_FIELD_CONTINUED, true);
        delivery_send_end(run, sink, &run->streams.items[i]);
    }
    tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_END);
    tw_build_int(run->builder, TW_FIELD_EXIT_STATUS, 0);
    loss_build(&run->loss, run->builder);
    tw_build_bool(run->builder, continues ? TW_FIELD_CONTINUED : TW_FIELD_INTERRUPTED, true);
    delivery_send_end(run, sink, NULL);
}
