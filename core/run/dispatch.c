#include "run/dispatch.h"

#include "base/clock.h"
#include "run/mailbox.h"
#include "run/report.h"
#include "run/selecting.h"
#include "run/signals.h"
#include "run/sink.h"
#include "run/transforms.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* A recording with more sources than this is damaged; the rest count as its first. */
#define MAX_STREAMS 4096

static void fan_out(struct run *run, const struct tw_message *message, unsigned kind)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];
        const struct tw_message *own;

        if (!sink->working || !selecting_passes(sink, message, kind))
            continue;
        if (!run->pipeline->transforms.count) {
            sink_write(sink, message);
        } else if ((own = transforms_apply(run, sink->host, message))) {
            sink_write(sink, own);
            tw_message_unref(own);
        }
    }
}

static void note_no_memory(struct run *run)
{
    if (!run->ran_out_of_memory)
        report_failure(run, "out of memory: the trace is incomplete");
    run->ran_out_of_memory = run->source_failed = true;
}

/* Takes over a message, and returns it as all sinks are to see it, or NULL if none is. */
static const struct tw_message *apply_shared(struct run *run, const struct tw_message *message)
{
    const struct tw_message *before = message;

    if (run->redactor) {
        if (!(message = tw_redactor_apply(run->redactor, before)))
            note_no_memory(run);
        tw_message_unref(before);
    }
    if (message && run->pipeline->transforms.count) {
        message = transforms_apply(run, NULL, before = message);
        tw_message_unref(before);
    }
    return message;
}

/* The trace begins with its first time, and is shared by all streams whose clocks compare. */
static void find_beginning(struct stream *stream, int64_t first_time)
{
    const struct run *run = stream->source->run;
    int64_t shift;

    for (size_t i = 0; i < run->streams.count && !stream->beginning.is_known; i++) {
        const struct stream *other = &run->streams.items[i];

        if (other->beginning.is_known &&
            source_clocks_compare(&other->clock, &stream->clock, &shift))
            stream->beginning =
                (struct time_origin){true, time_since(shift, other->beginning.time_ns)};
    }
    if (!stream->beginning.is_known)
        stream->beginning = (struct time_origin){true, first_time};
}

static void stamp(struct tw_message *message, const struct stream *stream)
{
    message->origin_ns = stream->beginning.time_ns;
    message->source = stream->number;
    message->input = stream->source->index;
}

/* Finishes a message of the core's own, and delivers it as that stream's, or as nobody's. */
static void deliver_built(struct run *run, const struct stream *stream)
{
    struct tw_message *message = tw_build_finish(run->builder);

    if (!message) {
        note_no_memory(run);
        return;
    }
    if (stream)
        stamp(message, stream);

    const struct tw_message *shared = apply_shared(run, message);
    if (shared)
        fan_out(run, shared, 0);
    tw_message_unref(shared);
}

static struct stream *find_stream(const struct source *source, const struct tw_message *message)
{
    const struct run *run = source->run;

    for (size_t i = 0; i < run->streams.count; i++) {
        struct stream *stream = &run->streams.items[i];

        if (stream->source == source && (!message->recorded || stream->origin == message->source ||
                                         run->streams.count == MAX_STREAMS))
            return stream;
    }
    return NULL;
}

/* Alone, a recording keeps its numbers. Else its first source has its place in the pipeline. */
static struct stream *add_stream(struct source *source, const struct tw_message *message)
{
    struct run *run = source->run;
    struct stream stream = {.source = source,
                            .origin = message->recorded ? message->source : 0,
                            .number = source->index};

    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        stream.clock = source_clock_of(message);
    if (run->source_count == 1)
        stream.number = stream.origin;
    else if (source->has_stream)
        stream.number = run->source_count + run->extra_streams++;
    if (TW_ARRAY_ADD(&run->streams, stream) < 0)
        return NULL;
    source->has_stream = true;
    return &run->streams.items[run->streams.count - 1];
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

static void count_loss(struct run *run, const struct tw_message *loss)
{
    uint64_t count = 0;

    run->lost_unknown |= tw_value_uint(tw_message_get(loss, TW_FIELD_COUNT), &count) != TW_OK;
    run->lost = count > UINT64_MAX - run->lost ? UINT64_MAX : run->lost + count;
}

/* Gives the message its source's number, and keeps each source between a begin and an end. */
static struct tw_message *place_in_stream(struct source *source, struct tw_message *message)
{
    struct stream *stream = find_stream(source, message);
    bool is_new = !stream;

    if (is_new && !(stream = add_stream(source, message))) {
        tw_message_unref(message);
        return NULL;
    }
    source->run->last_id += message->skipped;
    if (message->has_time && !stream->beginning.is_known)
        find_beginning(stream, message->time_ns);
    stamp(message, stream);
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        return with_plugin_name(source, message);
    if (is_new) {
        begin_source_message(source);
        deliver_built(source->run, stream);
    }
    stream->ended |= tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
    return message;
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

static void note_recorded_ending(struct run *run, const struct tw_message *end)
{
    int interrupted = 0;

    tw_value_bool(tw_message_get(end, TW_FIELD_INTERRUPTED), &interrupted);
    run_lock(run);
    run->cut_short |= interrupted != 0;
    run_unlock(run);
}

/* Takes over the message, which may be NULL. */
static void deliver(struct run *run, const struct tw_message *message, unsigned kind)
{
    if (!message)
        return;
    if (selecting_apply(run, message, kind) < 0)
        note_no_memory(run);
    fan_out(run, message, kind);
    if (kind & run->echoed_kinds)
        report_echo(run, message);
    else if (message->message_class == TW_CLASS_FATAL)
        report_fatal(run, message);
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS))
        count_loss(run, message);
    tw_message_unref(message);
}

void dispatch_message(struct source *source, struct tw_message *message)
{
    struct run *run = source->run;
    unsigned kind = 0;

    run_review_permit(run);
    if (message && (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END) ||
                    message->message_class == TW_CLASS_REQUEST)) {
        note_recorded_ending(run, message);
        /* Only the core ends a trace. A lone recording's end tells how its command ended. */
        if (message->message_class == TW_CLASS_STREAM && run->source_count == 1 &&
            !run->recorded_end)
            run->recorded_end = message;
        else
            tw_message_unref(message);
        return;
    }
    if (message)
        message = place_in_stream(source, message);
    if (message && message->message_class == TW_CLASS_EVENT)
        kind = filter_bit(message->kind);
    if (message && linker_apply(&source->linker, &message, kind, &run->last_id) < 0)
        note_no_memory(run);
    if (message)
        deliver(run, apply_shared(run, message), kind);
    else
        note_no_memory(run);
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
        tw_build_time(builder, clock_now());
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

    source->ended = true;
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
        if (run->streams.items[i].source == source && !run->streams.items[i].ended) {
            tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
            deliver_built(run, &run->streams.items[i]);
        }
    }
    run->ended_sources++;
}

static void build_ending(struct run *run)
{
    int status = run_status(run);

    if (!run->recorded_end || run->failed) {
        tw_build_int(run->builder, TW_FIELD_EXIT_STATUS, status < 0 ? 128 - status : status);
        if (status < 0)
            tw_build_int(run->builder, TW_FIELD_SIGNAL, -status);
        return;
    }
    for (const struct tw_value *field = tw_value_first(tw_message_fields(run->recorded_end)); field;
         field = tw_value_next(field)) {
        if (strcmp(field->key, TW_FIELD_LOST) != 0 && strcmp(field->key, TW_FIELD_INTERRUPTED) != 0)
            tw_build_copy(run->builder, field->key, field);
    }
}

void dispatch_end(struct run *run)
{
    uint64_t recorded = 0;

    /* The recording's total still holds if its loss records were filtered out of it. */
    if (run->recorded_end)
        run->lost_unknown |= tw_value_uint(tw_message_get(run->recorded_end, TW_FIELD_LOST),
                                           &recorded) == TW_PARTIAL;
    if (recorded > run->lost)
        run->lost = recorded;
    tw_build_begin(run->builder, TW_CLASS_STREAM, TW_STREAM_END);
    build_ending(run);
    tw_build_uint(run->builder, TW_FIELD_LOST, run->lost);
    if (run->lost_unknown)
        tw_build_mark(run->builder, TW_PARTIAL, "some losses have no count");
    run_lock(run);
    if (run->cut_short || signals_termination_is_pending(run))
        tw_build_bool(run->builder, TW_FIELD_INTERRUPTED, true);
    run_unlock(run);
    deliver_built(run, NULL);
}
