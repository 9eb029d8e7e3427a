#include <tracewire/sdk/kernel/trace_event.h>

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *text_of(const struct tw_value *value)
{
    const char *text;

    return tw_value_bytes(value, &text, NULL) == TW_OK ? text : NULL;
}

int tw_trace_event_skip_rest(struct tw_host *host)
{
    static const char *const rest[] = {
        TW_FIELD_ADDRESSES, TW_FIELD_CONTEXT, TW_FIELD_INSTANCE, TW_FIELD_MISSING,
        TW_FIELD_SYMBOLIC,  TW_FIELD_SYSTEM,  TW_FIELD_TGID,     TW_FIELD_UNKNOWN,
    };
    int error = 0;

    for (size_t i = 0; error == 0 && i < TW_COUNT_OF(rest); i++)
        error = tw_sink_skip_field(host, rest[i]);
    return error;
}

bool tw_trace_event_read(struct tw_trace_event *event, const struct tw_message *message)
{
    int64_t cpu = -1;

    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACE))
        return false;
    tw_value_int(tw_message_get(message, TW_FIELD_CPU), &cpu);
    *event = (struct tw_trace_event){
        .message = message,
        .fields = tw_message_get(message, TW_FIELD_FIELDS),
        .name = text_of(tw_message_get(message, TW_FIELD_NAME)),
        .source = tw_message_source(message),
        .pid = -1,
        .cpu = cpu >= 0 && cpu <= INT32_MAX ? cpu : -1,
    };
    event->has_time = tw_message_time(message, &event->time_ns) == TW_OK;
    tw_message_pid(message, &event->pid);
    return event->name != NULL;
}

struct tw_trace_events tw_trace_events_of(const struct tw_message *message)
{
    struct tw_trace_events events = {0};
    struct tw_trace_event *event = &events.current;
    size_t length;

    events.is_unread = tw_trace_event_read(event, message);
    if (!events.is_unread && event->message &&
        tw_value_bytes(tw_message_get(message, TW_PACK_TEXTS), &event->texts.data,
                       &event->texts.length) == TW_OK &&
        tw_value_bytes(tw_message_get(message, TW_PACK_EVENTS), &events.at, &length) < TW_ERROR) {
        events.end = events.at + length;
        event->fields = NULL;
        event->has_time = true;
    }
    return events;
}

/* The kernel prints "700 [ns]", "3 [action=NET_RX]", "6500 ns" or "12kB". */
static bool is_unit_or_remark(const char *rest)
{
    if (tw_word_starts_with(rest, " ["))
        return strchr(rest, ']') == rest + strlen(rest) - 1;
    return tw_word_is_in(rest + (*rest == ' '), "ns us ms B kB KB bytes pages");
}

bool tw_trace_text_number(const char *text, int64_t *number)
{
    char *end;

    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    errno = 0;
    uint64_t parsed = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno || (*end && !is_unit_or_remark(end)))
        return false;
    *number = parsed;
    return true;
}

bool tw_trace_number(const struct tw_value *value, int64_t *number)
{
    return tw_value_int(value, number) == TW_OK ||
           tw_value_uint(value, (uint64_t *)number) == TW_OK ||
           tw_trace_text_number(text_of(value), number);
}

size_t tw_trace_event_field_count(const struct tw_trace_event *event)
{
    size_t count = tw_value_count(event->fields);

    for (size_t at = 0; event->packed && at < event->packed->field_count; count++)
        at += 1 + tw_packed_fields(event->packed)[at].item_count;
    return count;
}

const char *tw_trace_event_flags(const struct tw_trace_event *event)
{
    return event->packed ? tw_packed_text(event->texts, event->packed->flags)
                         : text_of(tw_message_get(event->message, TW_FIELD_FLAGS));
}

const char *tw_trace_event_comm(const struct tw_trace_event *event)
{
    return event->packed ? tw_packed_text(event->texts, event->packed->comm)
                         : text_of(tw_message_get(event->message, TW_FIELD_COMM));
}
