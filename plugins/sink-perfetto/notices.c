#include "notices.h"

#include "trace/annotate.h"
#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/event.h>

void notices_finish(struct notices *notices)
{
    while (notices->early_count > 0)
        tw_message_unref(notices->early[--notices->early_count]);
}

static void open_notice(struct notices *notices, uint32_t source, const char *category,
                        const char *text, int64_t time)
{
    struct writer *writer = notices->writer;

    if (!notices->track)
        notices->track = writer_add_track(writer, 0, "Loss and warnings", 0);
    writer_open_event(writer, EVENT_INSTANT, notices->track, time);
    writer_name_event(writer, category, text, strlen(text));
    annotate_int(writer, "source", source);
}

void notices_add(struct notices *notices, const struct tw_message *message, int64_t time)
{
    struct tw_buffer *text = writer_text(notices->writer);
    const char *kind = tw_message_kind(message), *words = kind;
    int32_t pid;

    if (!tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS)) {
        tw_value_bytes(tw_message_get(message, TW_FIELD_MESSAGE), &words, NULL);
    } else {
        tw_event_describe_loss(text, message);
        words = tw_buffer_string(text);
    }
    open_notice(notices, tw_message_source(message), kind, words, time);
    if (tw_message_pid(message, &pid) == TW_OK)
        annotate_int(notices->writer, "pid", pid);
    annotate_items(notices->writer, tw_message_fields(message));
    writer_close(notices->writer);
}

void notices_remark(struct notices *notices, uint32_t source, const char *text, int64_t time)
{
    open_notice(notices, source, TW_EVENT_WARNING, text, time);
    writer_close(notices->writer);
}

void notices_defer(struct notices *notices, const struct tw_message *message)
{
    if (notices->early_count < NOTICES_EARLY_LIMIT)
        notices->early[notices->early_count++] = tw_message_ref(message);
    else
        notices_add(notices, message, 0);
}

void notices_add_deferred(struct notices *notices, int64_t time)
{
    for (size_t i = 0; i < notices->early_count; i++)
        notices_add(notices, notices->early[i], time);
    notices_finish(notices);
}
