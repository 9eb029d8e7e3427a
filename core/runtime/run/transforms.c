#include "runtime/run/transforms.h"

#include "runtime/control/report.h"
#include "runtime/sinks/sink_queue.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int transforms_start(struct run *run)
{
    for (size_t i = 0; i < run->pipeline->transforms.count; i++) {
        struct tw_host *host = run->pipeline->transforms.items[i];
        int result = host->plugin->start ? host->plugin->start(host->instance) : 0;

        if (result < 0)
            return error_set(&run->pipeline->error, result, "%s", host_explain(host, result));
        host->transform_state = TRANSFORM_WORKING;
    }
    return 0;
}

void transforms_finish(struct run *run)
{
    for (size_t i = 0; i < run->pipeline->transforms.count; i++) {
        struct tw_host *host = run->pipeline->transforms.items[i];
        int result = 0;

        if (host->transform_state != TRANSFORM_IDLE && host->plugin->finish)
            result = host->plugin->finish(host->instance);
        if (result < 0 && host->transform_state == TRANSFORM_WORKING)
            report_failure(run, host_explain(host, result));
        host->transform_state = TRANSFORM_IDLE;
    }
}

/* The sinks hear that the trace failed, but not the transform's words, which may quote a secret. */
static void end_sinks_behind(struct run *run, struct tw_host *transform, int code)
{
    struct tw_message *fatal;
    struct error why = {0};
    char text[128];

    transform->transform_state = TRANSFORM_FAILED;
    snprintf(text, sizeof(text), "the transform %s failed", transform->plugin->name);
    tw_build_begin(run->builder, TW_CLASS_FATAL, TW_FATAL);
    tw_build_string(run->builder, TW_FIELD_MESSAGE, text);
    fatal = tw_build_finish(run->builder);
    for (size_t i = 0; i < run->sink_count; i++) {
        struct sink *sink = &run->sinks[i];

        if (transform->owner && transform->owner != sink->host)
            continue;
        if (sink->working && fatal)
            sink_queue_deliver(sink, fatal);
        if (!sink->working)
            continue;
        error_set(&why, code, "%s, so the sink %s gets no more: %s", text, sink->host->plugin->name,
                  host_explain(transform, code));
        sink_queue_fail(sink, code, &why);
    }
    tw_message_unref(fatal);
}

/* Like a filter, a transform can hide only events, and never a warning or an error. */
static bool may_be_dropped(const struct tw_message *message)
{
    return message->message_class == TW_CLASS_EVENT &&
           !(filter_bit(message->kind) & (KIND_WARNING | KIND_ERROR));
}

static bool has_same_envelope(const struct tw_message *a, const struct tw_message *b)
{
    return a->message_class == b->message_class && a->id == b->id && a->source == b->source &&
           a->input == b->input && strcmp(a->kind, b->kind) == 0;
}

/* Takes over the message. */
static const struct tw_message *apply_one(struct run *run, struct tw_host *host,
                                          const struct tw_message *message)
{
    const struct tw_message *replacement = NULL;
    int result = host->plugin->transform(host->instance, message, &replacement);

    if (result > TW_DROP)
        result = tw_host_fail(host, -EINVAL, "it returned %d, not TW_PASS or TW_DROP", result);
    else if (result >= 0 && replacement && !has_same_envelope(message, replacement))
        result = tw_host_fail(host, -EINVAL, "it did not start a copy with tw_build_begin_from");
    if (result < 0 || (result == TW_DROP && may_be_dropped(message))) {
        tw_message_unref(replacement);
        tw_message_unref(message);
        if (result < 0)
            end_sinks_behind(run, host, result);
        return NULL;
    }
    if (!replacement)
        return message;
    tw_message_unref(message);
    return replacement;
}

const struct tw_message *transforms_apply(struct run *run, const struct tw_host *owner,
                                          const struct tw_message *message)
{
    const struct hosts *transforms = &run->pipeline->transforms;

    tw_message_ref(message);
    for (size_t i = 0; message && i < transforms->count; i++) {
        struct tw_host *host = transforms->items[i];

        if (host->owner != owner)
            continue;
        if (host->transform_state != TRANSFORM_WORKING) {
            tw_message_unref(message);
            return NULL;
        }
        message = apply_one(run, host, message);
    }
    return message;
}
