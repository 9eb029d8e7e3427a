#include "spans.h"

#include "attributes.h"
#include "schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/protobuf.h>

#include <errno.h>
#include <stdlib.h>

#define MAX_OPEN_BYTES  (16 << 20) /* past this, a new span is sent at once, unfinished */
#define MAX_ENDED       32768
#define MAX_SPAN_EVENTS 128
#define MAX_SPAN_BYTES  (1 << 20)

/* Protobuf takes fields in any order, so what is learnt later is appended to the record. */
struct open_span {
    struct tw_buffer record;
    uint64_t root;
    int64_t start_ns;
    uint32_t events, dropped_events;
};

/* No two numbers give the same id, so a parent's id needs no table. */
static void add_span_id(struct tw_buffer *out, uint32_t field, const struct trace_context *context,
                        uint64_t number)
{
    uint64_t id = tw_hash_add(context->seed, number);

    tw_proto_add_bytes(out, field, &id, sizeof(id));
}

static void add_ids(struct tw_buffer *out, const struct trace_context *context, uint64_t trace,
                    uint64_t id, uint64_t parent)
{
    uint64_t trace_id[2];

    memcpy(trace_id, context->trace_id, sizeof(trace_id));
    trace_id[1] ^= tw_hash_number(trace);
    tw_proto_add_bytes(out, SPAN_TRACE_ID, trace_id, sizeof(trace_id));
    add_span_id(out, SPAN_ID, context, id);
    if (parent)
        add_span_id(out, SPAN_PARENT_ID, context, parent);
    else if (context->has_parent)
        tw_proto_add_bytes(out, SPAN_PARENT_ID, context->parent_id, sizeof(context->parent_id));
    if (context->state[0])
        otlp_add_text(out, SPAN_TRACE_STATE, context->state, strlen(context->state));
    tw_proto_add_number(out, SPAN_KIND, KIND_INTERNAL);
}

static void add_error(struct tw_buffer *out, const char *text)
{
    size_t mark = tw_proto_open(out, SPAN_STATUS);

    otlp_add_text(out, STATUS_MESSAGE, text, strlen(text));
    tw_proto_add_number(out, STATUS_CODE, CODE_ERROR);
    tw_proto_close(out, mark);
}

static struct attributes attributes_of(struct open_span *span)
{
    return (struct attributes){&span->record, SPAN_ATTRIBUTE, 0};
}

static void end_span(struct spans *spans, struct open_span *span, int64_t end_ns)
{
    tw_proto_add_fixed64(&span->record, SPAN_END,
                         end_ns > span->start_ns ? end_ns : span->start_ns);
    if (span->dropped_events)
        tw_proto_add_number(&span->record, SPAN_DROPPED_EVENTS, span->dropped_events);
    spans->send(spans->owner, &span->record);
    tw_buffer_finish(&span->record);
    free(span);
}

static void end_unfinished(struct spans *spans, struct open_span *span)
{
    attributes_add_true(attributes_of(span), "tracewire.unfinished");
    end_span(spans, span, spans->last_ns);
}

static int remember_ended(struct spans *spans, uint64_t id, uint64_t root)
{
    if (spans->ended[0].count == MAX_ENDED) {
        tw_idmap_finish(&spans->ended[1]);
        spans->ended[1] = spans->ended[0];
        spans->ended[0] = (struct tw_idmap){0};
    }
    return tw_idmap_put(&spans->ended[0], id, root);
}

/* 0 if the exec has no span, as when a filter hid it. */
static uint64_t root_of(const struct spans *spans, uint64_t id)
{
    const struct open_span *span = tw_idmap_get_ptr(&spans->open, id);
    uint64_t root = span ? span->root : tw_idmap_get(&spans->ended[0], id);

    return root ? root : tw_idmap_get(&spans->ended[1], id);
}

static int add_exec(struct spans *spans, const struct tw_message *exec, int64_t time_ns)
{
    struct open_span *span = calloc(1, sizeof(*span));
    uint64_t id = tw_message_id(exec), parent = 0, root;
    int64_t result = 0;

    if (!span)
        return -ENOMEM;
    tw_message_parent(exec, &parent);
    root = parent ? root_of(spans, parent) : 0;
    *span = (struct open_span){.root = root ? root : id, .start_ns = time_ns};
    add_ids(&span->record, spans->context, spans->trace_per_root ? span->root : 0, id,
            root ? parent : 0);
    otlp_add_program(&span->record, SPAN_NAME, exec);
    tw_proto_add_fixed64(&span->record, SPAN_START, time_ns);
    attributes_add_message(attributes_of(span), exec, spans->with_env);

    if (tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result) == TW_OK && result != 0) {
        add_error(&span->record, "could not be run");
        end_span(spans, span, time_ns);
    } else if (spans->open_bytes < MAX_OPEN_BYTES && !tw_idmap_get(&spans->open, id) &&
               tw_idmap_put_ptr(&spans->open, id, span) == 0) {
        spans->open_bytes += span->record.length;
    } else {
        root = span->root;
        end_unfinished(spans, span);
        return remember_ended(spans, id, root);
    }
    return 0;
}

/* A program that became another lasts until their process ends, so that its span holds the other's.
 */
static int add_exit(struct spans *spans, const struct tw_message *exit, int64_t time_ns)
{
    size_t count;
    const uint64_t *ids = tw_message_ids(exit, &count);
    int error = 0;

    for (size_t i = 0; i < count; i++) {
        struct open_span *span = tw_idmap_remove_ptr(&spans->open, ids[i]);

        if (!span)
            continue;
        spans->open_bytes -= span->record.length;
        error |= remember_ended(spans, ids[i], span->root);
        if (attributes_add_ending(attributes_of(span), exit))
            add_error(&span->record, tw_describe_ending(exit).text);
        end_span(spans, span, time_ns);
    }
    return error;
}

/* What a program touched becomes an event on its span. */
static void add_event(struct spans *spans, const struct tw_message *event, int64_t time_ns)
{
    const char *kind = tw_message_kind(event);
    uint64_t id = 0;
    struct open_span *span;
    size_t before, mark;

    tw_value_uint(tw_message_get(event, "by"), &id);
    if (!(span = tw_idmap_get_ptr(&spans->open, id)))
        return;
    /* Output comes last and matters most, so files must not crowd it out. */
    if ((span->events >= MAX_SPAN_EVENTS - 1 && !tw_word_is_in(kind, "stderr stdout waiting")) ||
        span->record.length > MAX_SPAN_BYTES || spans->open_bytes >= MAX_OPEN_BYTES) {
        span->dropped_events++;
        return;
    }
    span->events++;
    before = span->record.length;
    mark = tw_proto_open(&span->record, SPAN_EVENT);
    tw_proto_add_fixed64(&span->record, EVENT_TIME, time_ns);
    otlp_add_text(&span->record, EVENT_NAME, kind, strlen(kind));
    attributes_add_message((struct attributes){&span->record, EVENT_ATTRIBUTE, before}, event,
                           false);
    tw_proto_close(&span->record, mark);
    spans->open_bytes += span->record.length - before;
}

int spans_add(struct spans *spans, const struct tw_message *message, int64_t time_ns)
{
    if (time_ns > spans->last_ns)
        spans->last_ns = time_ns;
    if (!time_ns)
        time_ns = spans->last_ns ? spans->last_ns : wall_time_ns();
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        return add_exec(spans, message, time_ns);
    if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT))
        return add_exit(spans, message, time_ns);
    if (tw_message_class(message) == TW_CLASS_EVENT)
        add_event(spans, message, time_ns);
    return 0;
}

void spans_finish(struct spans *spans)
{
    struct open_span *span;

    for (size_t cursor = 0; (span = tw_idmap_next_ptr(&spans->open, &cursor, NULL));)
        end_unfinished(spans, span);
    tw_idmap_finish(&spans->open);
    tw_idmap_finish(&spans->ended[0]);
    tw_idmap_finish(&spans->ended[1]);
}

/* A span of no length, which says something of the trace itself. */
static void add_mark(const struct trace_context *context, struct tw_buffer *out, const char *kind,
                     int64_t time_ns, uint64_t serial)
{
    add_ids(out, context, 0, ~serial, 0);

    size_t mark = tw_proto_open(out, SPAN_NAME);
    tw_buffer_printf(out, "tracewire.%s", kind);
    tw_proto_close(out, mark);
    tw_proto_add_fixed64(out, SPAN_START, time_ns);
    tw_proto_add_fixed64(out, SPAN_END, time_ns);
}

void spans_write_loss(const struct trace_context *context, struct tw_buffer *out, int64_t count,
                      const char *reason, uint64_t serial)
{
    add_mark(context, out, TW_STREAM_LOSS, wall_time_ns(), serial);
    attributes_add_loss((struct attributes){out, SPAN_ATTRIBUTE, out->length}, count, reason);
    add_error(out, "records were lost");
}

void spans_write_trail_record(const struct trace_context *context, struct tw_buffer *out,
                              const struct tw_message *record, int64_t time_ns, uint64_t serial)
{
    add_mark(context, out, tw_message_kind(record), time_ns ? time_ns : wall_time_ns(), serial);
    attributes_add_message((struct attributes){out, SPAN_ATTRIBUTE, out->length}, record, false);
}
