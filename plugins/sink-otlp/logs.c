#include "logs.h"

#include "attributes.h"
#include "schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/protobuf.h>
#include <tracewire/sdk/text/text.h>

#include <stdio.h>

/* The body is for reading. The attributes have all the arguments. */
#define MAX_BODY 1024

static void add_head(const struct trace_context *context, struct tw_buffer *out, const char *kind,
                     int64_t time_ns)
{
    bool is_error = tw_word_is_in(kind, "error fatal"),
         is_warning = tw_word_is_in(kind, "warning loss");
    const char *severity = is_error ? "ERROR" : is_warning ? "WARN" : "INFO";
    size_t mark;

    if (time_ns)
        tw_proto_add_fixed64(out, LOG_TIME, time_ns);
    tw_proto_add_fixed64(out, LOG_OBSERVED_TIME, wall_time_ns());
    tw_proto_add_number(out, LOG_SEVERITY,
                        is_error     ? SEVERITY_ERROR
                        : is_warning ? SEVERITY_WARN
                                     : SEVERITY_INFO);
    tw_proto_add_bytes(out, LOG_SEVERITY_TEXT, severity, strlen(severity));
    mark = tw_proto_open(out, LOG_EVENT_NAME);
    tw_buffer_add_string(out, "tracewire.");
    tw_text_escape(out, kind, strnlen(kind, MAX_BODY));
    tw_proto_close(out, mark);
    if (context->has_parent) {
        tw_proto_add_bytes(out, LOG_TRACE_ID, context->trace_id, sizeof(context->trace_id));
        tw_proto_add_bytes(out, LOG_SPAN_ID, context->parent_id, sizeof(context->parent_id));
    }
}

static void add_command_line(struct tw_buffer *out, const struct tw_value *argv)
{
    size_t start = out->length, length;
    const char *text;

    for (const struct tw_value *word = tw_value_first(argv); word; word = tw_value_next(word)) {
        int state = tw_value_text(word, &text, &length);

        if (out->length > start)
            tw_buffer_add_char(out, ' ');
        if (out->length - start + (state < TW_ERROR ? length : 0) > MAX_BODY) {
            tw_buffer_add_string(out, "...");
            return;
        }
        tw_describe_value(out, word);
    }
}

static void add_body(struct tw_buffer *out, const struct tw_message *message)
{
    static const char *const telling[] = {TW_FIELD_MESSAGE, "text", TW_FIELD_PATH, "address",
                                          TW_FIELD_NAME};
    const struct tw_value *argv = tw_message_get(message, TW_FIELD_ARGV), *value = NULL;
    const char *kind = tw_message_kind(message);
    size_t body = tw_proto_open(out, LOG_BODY), mark;
    int64_t gap_ns;

    for (size_t i = 0; !argv && !value && i < sizeof(telling) / sizeof(*telling); i++)
        value = tw_message_get(message, telling[i]);
    if (value) {
        otlp_add_value_text(out, ANY_STRING, value);
    } else {
        mark = tw_proto_open(out, ANY_STRING);
        if (argv)
            add_command_line(out, argv);
        else if (tw_word_is_in(kind, "exit tracee-exit"))
            tw_buffer_add_string(out, tw_describe_ending(message).text);
        else if (tw_value_int(tw_message_get(message, TW_FIELD_GAP_NS), &gap_ns) == TW_OK)
            tw_buffer_printf(out, "start; nothing was recorded for %s",
                             tw_describe_duration(gap_ns).text);
        else
            tw_text_escape(out, kind, strnlen(kind, MAX_BODY));
        tw_proto_close(out, mark);
    }
    tw_proto_close(out, body);
}

void logs_write(const struct trace_context *context, struct tw_buffer *out,
                const struct tw_message *message, int64_t time_ns, bool with_env)
{
    struct attributes to = {out, LOG_ATTRIBUTE, out->length};
    size_t count;
    const uint64_t *ids = tw_message_ids(message, &count);

    add_head(context, out, tw_message_kind(message), time_ns);
    add_body(out, message);
    attributes_add_message(to, message, with_env);
    if (tw_word_is_in(tw_message_kind(message), "exit tracee-exit"))
        attributes_add_ending(to, message);
    if (count)
        attributes_add_int(to, "tracewire.exec.id", (int64_t)ids[count - 1]);
}

void logs_write_loss(const struct trace_context *context, struct tw_buffer *out, int64_t count,
                     const char *reason)
{
    char text[64] = "some records were lost";
    size_t body;

    if (count >= 0)
        snprintf(text, sizeof(text), "%lld records were lost", (long long)count);
    add_head(context, out, TW_STREAM_LOSS, wall_time_ns());
    body = tw_proto_open(out, LOG_BODY);
    otlp_add_text(out, ANY_STRING, text, strlen(text));
    tw_proto_close(out, body);
    attributes_add_loss((struct attributes){out, LOG_ATTRIBUTE, out->length}, count, reason);
}
