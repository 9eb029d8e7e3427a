#include "runtime/run/dispatch.h"

#include "runtime/control/mailbox.h"
#include "runtime/control/report.h"
#include "runtime/control/time_limit.h"
#include "runtime/run/delivery.h"
#include "runtime/run/ending.h"
#include "runtime/run/life_signs.h"
#include "runtime/run/selecting.h"
#include "runtime/run/streams.h"
#include "runtime/run/trail.h"

#include <tracewire/sdk/base/clock.h>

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
    if (!first) {
        delivery_note_no_memory(run);
        return;
    }
    streams_stamp(stream, first);
    tw_message_unref(stream->first);
    stream->first = first;
    delivery_begin_stream(run, stream);
    life_signs_start(run, stream);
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
        life_signs_stop(source->run, stream);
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
        delivery_note_no_memory(run);
    if (selecting_is_out_of_range(stream, message)) {
        tw_message_unref(message);
        return;
    }
    delivery_fan_out(run, message, kind);
    if (kind & run->echoed_kinds)
        report_echo(run, message);
    else if (message->message_class == TW_CLASS_FATAL)
        report_fatal(run, message);
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS))
        loss_add_field(&run->loss, tw_message_get(message, TW_FIELD_COUNT));
    tw_message_unref(message);
}

static void cross_seam(struct source *source, const struct tw_message *seam)
{
    struct run *run = source->run;

    for (size_t i = 0; i < run->streams.count; i++) {
        struct stream *stream = &run->streams.items[i];

        if (stream->source != source)
            continue;
        stream->awaits_piece &= !message_flag(seam, TRAIL_LEFT);
        ending_end_stream(run, stream);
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
        delivery_note_no_memory(run);
    deliver(stream, delivery_prepare(run, message, kind), kind);
}

void dispatch_message(struct source *source, struct tw_message *message)
{
    struct run *run = source->run;
    struct stream *stream;

    run_review_permit(run);
    if (message && tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END)) {
        ending_take_recorded(run, message);
    } else if (message && is_for_the_core(source, message)) {
        tw_message_unref(message);
    } else if (message && (stream = place_in_stream(source, message))) {
        pass_on(source, stream, message);
    } else {
        tw_message_unref(message);
        delivery_note_no_memory(run);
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
            ending_end_stream(run, &run->streams.items[i]);
    }
    run->ended_sources++;
}
