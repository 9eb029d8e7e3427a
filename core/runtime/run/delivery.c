#include "runtime/run/delivery.h"

#include "runtime/control/report.h"
#include "runtime/run/selecting.h"
#include "runtime/run/streams.h"
#include "runtime/run/transforms.h"
#include "runtime/sinks/sink_queue.h"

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

void delivery_fan_out(struct run *run, const struct tw_message *message, unsigned kind)
{
    for (size_t i = 0; i < run->sink_count; i++)
        offer(&run->sinks[i], message, kind);
}

void delivery_note_no_memory(struct run *run)
{
    if (!run->ran_out_of_memory)
        report_failure(run, "out of memory: the trace is incomplete");
    run->ran_out_of_memory = true;
    run->source_failed = true;
}

/*
 * Kernel events come by the million, and may come in packs, so they are searched only on request.
 * Their formats are the kernel's source code.
 */
static bool is_searched(const struct run *run, const struct tw_message *message, unsigned kind)
{
    if (kind == KIND_OTHER && tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE_FORMAT))
        return false;
    return run->redactor &&
           (kind != KIND_TRACE_EVENT || pipeline_redacts_trace_events(run->pipeline));
}

const struct tw_message *delivery_prepare(struct run *run, const struct tw_message *message,
                                          unsigned kind)
{
    const struct tw_message *before = message;

    if (is_searched(run, message, kind)) {
        if (!(message = tw_redactor_apply(run->redactor, before)))
            delivery_note_no_memory(run);
        if (message != before && !run->has_hidden && pipeline_hides_secrets(run->pipeline))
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

void delivery_send_built(struct run *run, struct stream *stream)
{
    struct tw_message *message = tw_build_finish(run->builder);

    if (!message) {
        delivery_note_no_memory(run);
        return;
    }
    streams_stamp(stream, message);

    const struct tw_message *shared = delivery_prepare(run, message, 0);
    if (shared)
        delivery_fan_out(run, shared, 0);
    tw_message_unref(shared);
}

void delivery_send_end(struct run *run, struct sink *only, struct stream *stream)
{
    struct tw_message *built = tw_build_finish(run->builder);
    const struct tw_message *end = NULL;

    if (built && stream)
        streams_stamp(stream, built);
    if (built)
        end = delivery_prepare(run, built, 0);
    else
        delivery_note_no_memory(run);
    for (size_t i = 0; end && i < run->sink_count; i++) {
        const struct tw_message *own;

        if (only && only != &run->sinks[i])
            continue;
        own = stream ? tw_message_ref(end) : selecting_mark_end(&run->sinks[i], end);
        if (own)
            offer(&run->sinks[i], own, 0);
        else
            delivery_note_no_memory(run);
        tw_message_unref(own);
    }
    tw_message_unref(end);
}

void delivery_begin_stream(struct run *run, struct stream *stream)
{
    const struct tw_message *shared = delivery_prepare(run, tw_message_ref(stream->first), 0);

    if (shared && selecting_apply(run, shared, 0) < 0)
        delivery_note_no_memory(run);
    if (shared)
        delivery_fan_out(run, shared, 0);
    tw_message_unref(shared);
}
