#include "runtime/run/dispatch.h"

#include "runtime/control/mailbox.h"
#include "runtime/control/report.h"
#include "runtime/control/signals.h"
#include "runtime/control/time_limit.h"
#include "runtime/run/life_signs.h"
#include "runtime/run/selecting.h"
#include "runtime/run/streams.h"
#include "runtime/run/trail.h"
#include "runtime/run/transforms.h"
#include "runtime/sinks/sink_queue.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void offer(struct sink *sink, const struct tw_message *message, unsigned kind)
{
    const struct tw_message *own = message;

    if (!sink->working)
        return;
    if (!selecting_passes(sink, message, kind)) {
        sink->unselected |= kind & sink->kinds;
        return;
    }
    if (sink->run->pipeline->transforms.count)
        own = transforms_apply(sink->run, sink->host, message);
    if (own)
        sink_queue_deliver(sink, own);
    else
        sink->filtered |= kind;
    if (sink->run->pipeline->transforms.count)
        tw_message_unref(own);
}

static void fan_out(struct run *run, const struct tw_message *message, unsigned kind)
{
    for (size_t i = 0; i < run->sink_count; i++)
        offer(&run->sinks[i], message, kind);
}

static void note_no_memory(struct run *run)
{
    if (!run->ran_out_of_memory)
        report_failure(run, "out of memory: the trace is incomplete");
    run->ran_out_of_memory = true;
    run->source_failed = true;
}

/* Kernel events come by the million, and may come in packs, so they are searched only on request.
 */
static bool is_searched(const struct run *run, unsigned kind)
{
    return run->redactor &&
           (kind != KIND_TRACE_EVENT || pipeline_redacts_trace_events(run->pipeline));
}

/* Takes over a message, and returns it as all sinks are to see it, or NULL if none is. */
static const struct tw_message *apply_shared(struct run *run, const struct tw_message *message,
                                             unsigned kind)
{
    const struct tw_message *before = message;

    if (is_searched(run, kind)) {
        if (!(message = tw_redactor_apply(run->redactor, before)))
            note_no_memory(run);
        if (message != before && !run->pipeline->shows_secrets && !run->has_hidden)
            run->has_hidden = true;
        tw_message_unref(before);
    }
    if (message && run->pipeline->transforms.count) {
        message = transforms_apply(run, NULL, before = message);
        run->filtered |= message ? 0 : kind;
        tw_message_unref(before);
    }
    return message;
}

/* Finishes a message of the core's own, and delivers it as that stream's, or as nobody's. */
static void deliver_built(struct run *run, struct stream *stream)
{
    struct tw_message *message = tw_build_finish(run->builder);

    if (!message) {
        note_no_memory(run);
        return;
    }
    if (stream)
        streams_stamp(stream, message);

    const struct tw_message *shared = apply_shared(run, message, 0);
    if (shared)
        fan_out(run, shared, 0);
    tw_message_unref(shared);
}

/* The stream that the signs of life count as; NULL until it has begun. */
static struct stream *first_live_stream(const struct run *run)
{
    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].source == run_backend(run))
            return &run->streams.items[i];
    }
    return NULL;
}

static void mark_start(struct run *run, struct stream *stream)
{
    if (run->life_signs.state != SIGNS_AWAIT_START || stream != first_live_stream(run))
        return;
    life_signs_build_start(run);
    deliver_built(run, stream);
}

static void mark_stop(struct run *run, struct stream *stream)
{
    if (run->life_signs.state != SIGNS_STARTED || stream != first_live_stream(run))
        return;
    life_signs_build_stop(run);
    deliver_built(run, stream);
}

void dispatch_heartbeat(struct run *run, int64_t now)
{
    life_signs_build_heartbeat(run, now);
    deliver_built(run, first_live_stream(run));
}

static void begin_source_message(const struct source *source)
{
    tw_build_begin(source->run->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE);
    tw_build_string(source->run->builder, TW_FIELD_PLUGIN, source->host->plugin->name);
}

static struct tw_message *with_plugin_name(const struct source *source, struct tw_message *message)
{
    struct tw_builder *builder = source->run->builder;

    if (tw_message_get(message, TW_FIELD_PLUGIN))
        return message;
    tw_build_begin_from(builder, message);
    tw_build_string(builder, TW_FIELD_PLUGIN, source->host->plugin->name);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field))
        tw_build_copy(builder, field->key, field);
    tw_message_unref(message);
    return tw_build_finish(builder);
}

/* Takes over a stream's source message, which may be NULL. A reload needs it again. */
static void begin_stream(struct run *run, struct stream *stream, struct tw_message *first)
{
    const struct tw_message *shared;

    if (!first) {
        note_no_memory(run);
        return;
    }
    streams_stamp(stream, first);
    tw_message_unref(stream->first);
    stream->first = tw_message_ref(first);
    shared = apply_shared(run, first, 0);
    if (shared && selecting_apply(run, shared, 0) < 0)
        note_no_memory(run);
    if (shared)
        fan_out(run, shared, 0);
    tw_message_unref(shared);
    mark_start(run, stream);
}

/* Finds or adds the message's stream, and keeps each between a begin and an end. NULL without
 * memory. */
static struct stream *place_in_stream(struct source *source, const struct tw_message *message)
{
    struct stream *stream = streams_find(source, message);
    bool is_new = !stream;

    if (is_new && !(stream = streams_add(source, message)))
        return NULL;
    source->run->last_id += message->skipped;
    if (is_new && !tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE)) {
        begin_source_message(source);
        begin_stream(source->run, stream, tw_build_finish(source->run->builder));
    }
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE_END)) {
        mark_stop(source->run, stream);
        stream->ended = true;
    }
    return stream;
}

static void report_fatal(struct run *run, const struct tw_message *fatal)
{
    const char *text = "a source failed";

    tw_value_bytes(tw_message_get(fatal, TW_FIELD_MESSAGE), &text, NULL);
    if (fatal->recorded) {
        report_line(run, "warning: the recorded trace failed: %s", text);
    } else {
        run->source_failed = true;
        report_failure(run, text);
    }
}

/* Takes over the message, which may be NULL. */
static void deliver(struct stream *stream, const struct tw_message *message, unsigned kind)
{
    struct run *run = stream->source->run;

    if (!message)
        return;
    if (selecting_apply(run, message, kind) < 0)
        note_no_memory(run);
    if (selecting_is_out_of_range(stream, message)) {
        tw_message_unref(message);
        return;
    }
    fan_out(run, message, kind);
    if (kind & run->echoed_kinds)
        report_echo(run, message);
    else if (message->message_class == TW_CLASS_FATAL)
        report_fatal(run, message);
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS))
        loss_add_field(&run->loss, tw_message_get(message, TW_FIELD_COUNT));
    tw_message_unref(message);
}

/* Only the core ends a trace. But a recording's end tells how its command ended. */
static void take_recorded_end(struct run *run, const struct tw_message *end)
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

static void end_stream(struct run *run, struct stream *stream)
{
    if (stream->ended)
        return;
    mark_stop(run, stream);
    stream->ended = true;
    run->is_excerpt |= stream->awaits_piece;
    tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
    deliver_built(run, stream);
}

static void cross_seam(struct source *source, const struct tw_message *seam)
{
    struct run *run = source->run;

    for (size_t i = 0; i < run->streams.count; i++) {
        struct stream *stream = &run->streams.items[i];

        if (stream->source != source)
            continue;
        stream->awaits_piece &= !message_flag(seam, TRAIL_LEFT);
        end_stream(run, stream);
    }
    run->is_excerpt |= message_flag(seam, TRAIL_OPEN);
    source->follows_range = message_flag(seam, TRAIL_FOLLOWS_RANGE);
    if (message_flag(seam, TRAIL_ENDS))
        return;
    streams_leave_run(source);
    tw_message_unref(run->recorded_end);
    run->recorded_end = NULL;
}

static bool is_for_the_core(struct source *source, const struct tw_message *message)
{
    if (message->message_class == TW_CLASS_STATE)
        return time_limit_takes_answer(source, message);
    if (tw_message_is(message, TW_CLASS_REQUEST, TRAIL_SEAM))
        cross_seam(source, message);
    return message->message_class == TW_CLASS_REQUEST || streams_absorb_seam(source, message);
}

static void pass_on(struct source *source, struct stream *stream, struct tw_message *message)
{
    struct run *run = source->run;
    unsigned kind = message->message_class == TW_CLASS_EVENT ? filter_bit(message->kind) : 0;

    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE)) {
        begin_stream(run, stream, with_plugin_name(source, message));
        return;
    }
    streams_stamp(stream, message);
    if (linker_apply(stream->linker, &message, kind, &run->last_id) < 0)
        note_no_memory(run);
    deliver(stream, apply_shared(run, message, kind), kind);
}

void dispatch_message(struct source *source, struct tw_message *message)
{
    struct run *run = source->run;
    struct stream *stream;

    run_review_permit(run);
    if (message && tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END)) {
        take_recorded_end(run, message);
    } else if (message && is_for_the_core(source, message)) {
        tw_message_unref(message);
    } else if (message && (stream = place_in_stream(source, message))) {
        pass_on(source, stream, message);
    } else {
        tw_message_unref(message);
        note_no_memory(run);
    }
}

void dispatch_loss(struct source *source, uint64_t count, const char *reason)
{
    struct tw_builder *builder = source->run->builder;

    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_LOSS);
    if (count)
        tw_build_uint(builder, TW_FIELD_COUNT, count);
    else
        tw_build_null(builder, TW_FIELD_COUNT);
    tw_build_string(builder, TW_FIELD_REASON, reason);
    dispatch_message(source, tw_build_finish(builder));
}

static struct tw_message *build_refusal(const struct source *source,
                                        const struct tw_message *request, const char *why)
{
    const struct tw_plugin *plugin = source->host->plugin;
    struct tw_builder *builder = source->run->builder;
    char text[256];

    snprintf(text, sizeof(text), "%.100s" TW_STATE_ERROR_SUFFIX, request->kind);
    tw_build_begin(builder, TW_CLASS_STATE, text);
    if (source_is_backend(source))
        tw_build_time(builder, tw_clock_now());
    if (request->has_pid)
        tw_build_pid(builder, request->pid);
    tw_build_uint(builder, TW_FIELD_REQUEST, request->id);
    snprintf(text, sizeof(text), "the %s %s %s", plugin->name, role_name(plugin->role), why);
    tw_build_string(builder, TW_FIELD_MESSAGE, text);
    return tw_build_finish(builder);
}

void dispatch_refusals(struct source *source)
{
    const char *why = source->ended ? "has ended" : "takes no requests";
    struct tw_message *request;

    while ((request = mailbox_take(source))) {
        dispatch_message(source, build_refusal(source, request, why));
        tw_message_unref(request);
    }
}

void dispatch_source_end(struct source *source)
{
    struct run *run = source->run;

    run_lock(run);
    source->ended = true;
    run_unlock(run);
    dispatch_refusals(source);
    if (source->unreported_loss)
        dispatch_loss(source, source->unreported_loss, "messages could not be built or kept");
    if (source->result < 0 && !(source->result == -ECANCELED && source->stopping)) {
        tw_build_begin(run->builder, TW_CLASS_FATAL, TW_FATAL);
        tw_build_string(run->builder, TW_FIELD_MESSAGE, host_explain(source->host, source->result));
        dispatch_message(source, tw_build_finish(run->builder));
    }
    if (!source->has_stream) {
        begin_source_message(source);
        dispatch_message(source, tw_build_finish(run->builder));
    }
    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].source == source && !run->streams.items[i].awaits_piece)
            end_stream(run, &run->streams.items[i]);
    }
    run->ended_sources++;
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

/* Finishes the end of a stream or, with none, of the trace, for one sink or, with none, for all. */
static void deliver_end(struct run *run, struct sink *only, struct stream *stream)
{
    struct tw_message *built = tw_build_finish(run->builder);
    const struct tw_message *end = NULL;

    if (built && stream)
        streams_stamp(stream, built);
    if (built)
        end = apply_shared(run, built, 0);
    else
        note_no_memory(run);
    for (size_t i = 0; end && i < run->sink_count; i++) {
        const struct tw_message *own;

        if (only && only != &run->sinks[i])
            continue;
        own = stream ? tw_message_ref(end) : selecting_mark_end(&run->sinks[i], end);
        if (own)
            offer(&run->sinks[i], own, 0);
        else
            note_no_memory(run);
        tw_message_unref(own);
    }
    tw_message_unref(end);
}

void dispatch_end(struct run *run)
{
    uint64_t recorded = 0;

    for (size_t i = 0; i < run->streams.count; i++)
        end_stream(run, &run->streams.items[i]);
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
    deliver_end(run, NULL, NULL);
}

void dispatch_early_end(struct sink *sink, bool continues)
{
    struct run *run = sink->run;

    for (size_t i = 0; i < run->streams.count; i++) {
        if (run->streams.items[i].ended)
            continue;
        tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
        if (continues)
            tw_build_bool(run->builder, TW_FIELD_CONTINUED, true);
        deliver_end(run, sink, &run->streams.items[i]);
    }
    tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_END);
    tw_build_int(run->builder, TW_FIELD_EXIT_STATUS, 0);
    loss_build(&run->loss, run->builder);
    tw_build_bool(run->builder, continues ? TW_FIELD_CONTINUED : TW_FIELD_INTERRUPTED, true);
    deliver_end(run, sink, NULL);
}

void dispatch_sources_again(struct run *run)
{
    for (size_t i = 0; i < run->streams.count; i++) {
        const struct stream *stream = &run->streams.items[i];
        const struct tw_message *shared = stream->first && !stream->ended
                                              ? apply_shared(run, tw_message_ref(stream->first), 0)
                                              : NULL;

        if (shared)
            fan_out(run, shared, 0);
        tw_message_unref(shared);
    }
    if (life_signs_begin_late(run) && first_live_stream(run))
        mark_start(run, first_live_stream(run));
}
