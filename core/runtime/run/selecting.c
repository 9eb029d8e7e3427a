#include "runtime/run/selecting.h"

#include "runtime/control/report.h"

#include <inttypes.h>
#include <stdio.h>

int selecting_attach(struct sink *sink)
{
    struct run *run = sink->run;
    const char *declared = sink->host->plugin->default_filter;

    sink->filter = pipeline_filter_of(sink->host);
    sink->default_kinds.bits = declared ? 0 : KIND_DEFAULT;
    if (declared && kind_set_add(&sink->default_kinds, declared, &sink->host->error) < 0)
        return -ENOMEM;
    sink->kinds = filter_resolve(sink->filter, sink->default_kinds.bits);
    if (run->pipeline->since.text || run->pipeline->before.text)
        sink->unselected = KIND_ALL;
    sink->filtered = sink->default_kinds.bits & ~sink->kinds;
    for (uint32_t i = 0; i < run->filters.count; i++) {
        if (run->filters.items[i] == sink->filter)
            return 0;
    }
    return filter_needs_messages(sink->filter) ? TW_ARRAY_ADD(&run->filters, sink->filter) : 0;
}

/* A recording from a later release may have records that are neither events nor state updates. */
static void note_type(struct run *run, const struct tw_message *message)
{
    static const char *const known[] = {TW_STREAM_SOURCE,   TW_STREAM_SOURCE_END, TW_STREAM_LOSS,
                                        TW_STREAM_END,      TW_STREAM_START,      TW_STREAM_STOP,
                                        TW_STREAM_HEARTBEAT};

    for (size_t i = 0; i < TW_COUNT_OF(known); i++) {
        if (strcmp(message->kind, known[i]) == 0)
            return;
    }
    if (run->unknown_records++ == 0)
        snprintf(run->unknown_type, sizeof(run->unknown_type), "%s", message->kind);
}

int selecting_apply(struct run *run, const struct tw_message *message, unsigned kind)
{
    int result = 0;

    if (message->message_class == TW_CLASS_STREAM && message->recorded)
        note_type(run, message);
    for (uint32_t i = 0; i < run->filters.count; i++) {
        if (filter_apply(run->filters.items[i], message, kind) < 0)
            result = -ENOMEM;
    }
    return result;
}

static void refuse_range(struct source *source)
{
    struct error why = {0};

    if (source->run->lacks_time_of_day)
        return;
    source->run->lacks_time_of_day = true;
    source->run->source_failed = true;
    error_set(&why, 0, "%s does not know the time of day, which --since and --before need",
              source->host->path ? source->host->path : source->host->plugin->name);
    report_failure(source->run, why.text);
}

/* A stream stays whole, and what may hide later events is always told. */
static bool is_timeless(const struct tw_message *message)
{
    if (message->message_class == TW_CLASS_STREAM)
        return strcmp(message->kind, TW_STREAM_SOURCE) == 0 ||
               strcmp(message->kind, TW_STREAM_SOURCE_END) == 0;
    return message->message_class == TW_CLASS_FATAL ||
           (strcmp(message->kind, TW_EVENT_WARNING) == 0 &&
            tw_message_get(message, TW_FIELD_HIDDEN_BY));
}

bool selecting_is_out_of_range(const struct stream *stream, const struct tw_message *message)
{
    const struct tw_pipeline *pipeline = stream->source->run->pipeline;
    int64_t time, gap = 0;

    if ((!pipeline->since.text && !pipeline->before.text) || is_timeless(message))
        return false;
    if (!message->has_time && strcmp(message->kind, TW_EVENT_TRACE) != 0)
        return false;
    if (!message->has_time || !stream->clock.has_wall_offset) {
        refuse_range(stream->source);
        return true;
    }
    time = source_clock_time_of_day(&stream->clock, message->time_ns);
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_START))
        tw_value_int(tw_message_get(message, TW_FIELD_GAP_NS), &gap);
    return (pipeline->since.text && time < pipeline->since.moment) ||
           (pipeline->before.text && time_since(gap, time) >= pipeline->before.moment);
}

/* An answer can rest on the absence of these. */
#define MARKED_KINDS (KIND_WARNING | KIND_ERROR | KIND_NEW_CHILD | KIND_EXEC | KIND_TOUCHES)

void selecting_note_end(struct run *run, const struct tw_message *end)
{
    const char *kind;

    for (const struct tw_value *item = tw_value_first(tw_message_get(end, TW_FIELD_FILTERED)); item;
         item = tw_value_next(item)) {
        if (tw_value_bytes(item, &kind, NULL) == TW_OK)
            run->filtered |= filter_bit(kind);
    }
}

static void build_kinds(struct tw_builder *builder, const char *key, unsigned kinds)
{
    if (!kinds)
        return;
    tw_build_list(builder, key);
    for (unsigned i = 0; filter_name(i); i++) {
        if (kinds & 1U << i)
            tw_build_string(builder, NULL, filter_name(i));
    }
    tw_build_close(builder);
}

const struct tw_message *selecting_mark_end(const struct sink *sink, const struct tw_message *end)
{
    unsigned filtered = (sink->filtered | sink->run->filtered) & MARKED_KINDS;
    unsigned unselected = sink->unselected & MARKED_KINDS;
    struct tw_builder *builder = sink->run->builder;

    build_copy_without(builder, end, (const char *[]){NULL});
    build_kinds(builder, TW_FIELD_FILTERED, filtered | unselected);
    if (!(sink->host->plugin->flags & TW_SINK_MACHINE_OUTPUT))
        build_kinds(builder, TW_FIELD_FILTERED_HERE, unselected & ~filtered);
    return tw_build_finish(builder);
}

/* A sink for programs that takes every kind, as json does, is one that copies all it is given. */
static bool every_sink_copies(const struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        if (!(run->sinks[i].host->plugin->flags & TW_SINK_MACHINE_OUTPUT) ||
            run->sinks[i].default_kinds.bits != KIND_ALL)
            return false;
    }
    return true;
}

static bool any_sink_has_the_top_filter(const struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        if (run->sinks[i].filter == &run->pipeline->filter)
            return true;
    }
    return false;
}

void selecting_report(struct run *run)
{
    const char *top_selection = run->pipeline->filter.selection.flags.data;
    struct tw_buffer sentences = {0};

    if (!run->released || run->source_failed)
        return;
    if (top_selection && !any_sink_has_the_top_filter(run))
        report_line(run, "warning: %s had no effect, as each sink has a filter of its own",
                    top_selection);
    for (uint32_t i = 0; i < run->filters.count; i++)
        filter_explain(run->filters.items[i], &sentences);
    for (size_t at = 0; at < sentences.length && !sentences.failed;
         at += strlen(sentences.data + at) + 1)
        report_line(run, "warning: %s", sentences.data + at);
    tw_buffer_finish(&sentences);
    if (run->unknown_records && !every_sink_copies(run))
        report_line(run, "warning: %" PRIu64 " record%s of an unknown type %s skipped, %s'%s'",
                    run->unknown_records, run->unknown_records == 1 ? "" : "s",
                    run->unknown_records == 1 ? "was" : "were",
                    run->unknown_records == 1 ? "namely " : "the first being ", run->unknown_type);
}

static bool sink_takes_kind(const struct sink *sink, const char *kind)
{
    unsigned bit = filter_bit(kind);

    return bit == KIND_OTHER ? filter_passes_other(sink->filter, &sink->default_kinds, kind)
                             : sink->kinds & bit;
}

int tw_source_wants(const struct tw_host *host, const char *kind)
{
    const struct run *run = host->source ? host->source->run : NULL;
    bool wanted =
        !run || pipeline_reloads(host->pipeline) || (run->echoed_kinds & filter_bit(kind));

    for (size_t i = 0; !wanted && i < run->sink_count; i++)
        wanted = sink_takes_kind(&run->sinks[i], kind);
    return wanted;
}

struct tw_preview *tw_preview_create(struct tw_host *host, const char *kind)
{
    const struct run *run = host->source ? host->source->run : NULL;
    struct tw_preview *preview;

    /*
     * Beside another source, the ids would depend on what is skipped. The core needs its own kinds
     * for the links, and a filter must see an event as it is after any changes.
     */
    if (!run || run->source_count > 1 || pipeline_reloads(host->pipeline) ||
        !(filter_bit(kind) & (KIND_TRACE_EVENT | KIND_OTHER)) ||
        pipeline_redacts_trace_events(run->pipeline))
        return NULL;
    for (size_t i = 0; i < run->pipeline->transforms.count; i++) {
        if (!run->pipeline->transforms.items[i]->owner)
            return NULL;
    }
    preview = preview_create(&host->source->origin);
    for (size_t i = 0; preview && i < run->sink_count; i++) {
        const struct expressions *where = &run->sinks[i].filter->selection.where;

        if (sink_takes_kind(&run->sinks[i], kind) &&
            (!where->count || preview_add_sink(preview, where, kind) < 0)) {
            tw_preview_destroy(preview);
            return NULL;
        }
    }
    return preview;
}

void tw_source_skip(struct tw_host *host, uint32_t count)
{
    if (host->source)
        host->source->skipped += count;
}
