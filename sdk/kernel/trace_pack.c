#include <tracewire/sdk/kernel/trace_pack.h>

#include <sys/param.h>

struct tw_trace_events tw_trace_events_of(const struct tw_message *message)
{
    const struct tw_value *packed = tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE)
                                        ? tw_message_get(message, TW_PACK_EVENTS)
                                        : NULL;
    struct tw_trace_events events = {.message = message, .source = tw_message_source(message)};
    size_t length;

    if (packed &&
        tw_value_bytes(tw_message_get(message, TW_PACK_TEXTS), &events.texts,
                       &events.texts_length) == TW_OK &&
        tw_value_bytes(packed, &events.at, &length) == TW_OK)
        events.end = events.at + length;
    return events;
}

/* A recording may hold anything, so a pack is trusted no more than other input. */
static bool is_sound(const struct tw_packed_event *packed, size_t size, size_t texts_length)
{
    if (size < sizeof(*packed) ||
        packed->field_count > (size - sizeof(*packed)) / sizeof(struct tw_packed_field))
        return false;

    const struct tw_packed_field *field = tw_packed_fields(packed);
    size_t last = MAX(MAX(packed->name, packed->comm), MAX(packed->flags, packed->instance));

    for (size_t left = packed->field_count, step; left > 0; left -= step, field += step) {
        step = 1 + field->item_count;
        if (step > left)
            return false;
        last = MAX(MAX(last, field->key), MAX(field->text, field->label));
    }
    return last < texts_length && packed->pid >= 0 && packed->cpu >= 0;
}

bool tw_trace_events_next(struct tw_trace_events *events, struct tw_trace_event *event)
{
    const struct tw_packed_event *packed = (const struct tw_packed_event *)events->at;
    const struct tw_message *message = events->message;

    if (!packed) {
        events->message = NULL;
        return message && tw_trace_event_read(event, message);
    }
    if (!is_sound(packed, events->end - events->at, events->texts_length))
        return false;
    events->at += sizeof(*packed) + packed->field_count * sizeof(struct tw_packed_field);
    *event = (struct tw_trace_event){
        .message = message,
        .packed = packed,
        .texts = events->texts,
        .name = events->texts + packed->name,
        .time_ns = packed->time_ns,
        .source = events->source,
        .pid = packed->pid,
        .cpu = packed->cpu,
        .has_time = true,
    };
    return true;
}
