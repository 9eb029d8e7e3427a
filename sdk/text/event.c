#include <tracewire/sdk/text/event.h>

#include <tracewire/names.h>
#include <tracewire/sdk/text/text.h>

#include <errno.h>
#include <inttypes.h>

bool tw_event_is_notice(const struct tw_message *message)
{
    return tw_message_class(message) == TW_CLASS_FATAL ||
           tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS) ||
           tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_INFO) ||
           tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_WARNING) ||
           tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_ERROR);
}

void tw_event_describe_loss(struct tw_buffer *out, const struct tw_message *loss)
{
    const struct tw_value *kind = tw_message_get(loss, TW_FIELD_LOST_KIND);
    uint64_t count = 0;

    if (tw_value_uint(tw_message_get(loss, TW_FIELD_COUNT), &count) == TW_OK)
        tw_buffer_printf(out, "lost %" PRIu64 " ", count);
    else
        tw_buffer_add_string(out, "lost an unknown number of ");
    if (kind) {
        tw_describe_value(out, kind);
        tw_buffer_add_char(out, ' ');
    }
    tw_buffer_add_string(out, count == 1 ? "record" : "records");
}

bool tw_event_is_touch(const struct tw_message *message)
{
    return tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_FILE) ||
           tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NETWORK) ||
           tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_STDERR) ||
           tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_STDOUT);
}

struct tw_description tw_event_op(const struct tw_message *event)
{
    struct tw_description op = {"?"};
    const char *text;
    size_t length;

    if (tw_value_bytes(tw_message_get(event, TW_FIELD_OP), &text, &length) == TW_OK && length > 0 &&
        length < sizeof(op.text) && strspn(text, "abcdefghijklmnopqrstuvwxyz-_") == length)
        memcpy(op.text, text, length + 1);
    return op;
}

/* Adds the prefix and a field, if the event has it. */
static void add_field(struct tw_buffer *out, const char *prefix, const struct tw_message *event,
                      const char *key)
{
    const struct tw_value *value = tw_message_get(event, key);

    if (value) {
        tw_buffer_add_string(out, prefix);
        tw_describe_value(out, value);
    }
}

static bool is_true(const struct tw_message *event, const char *key)
{
    int truth = 0;

    tw_value_bool(tw_message_get(event, key), &truth);
    return truth;
}

static void describe_file(struct tw_buffer *out, const struct tw_message *event)
{
    int64_t result;

    tw_describe_value(out, tw_message_get(event, TW_FIELD_PATH));
    add_field(out, " is ", event, TW_FIELD_REAL);
    add_field(out, is_true(event, TW_FIELD_EXCHANGE) ? " with " : " to ", event, TW_FIELD_TO);
    add_field(out, " is ", event, TW_FIELD_TO_REAL);
    add_field(out, " on fd ", event, TW_FIELD_FD);
    if (is_true(event, TW_FIELD_SYMBOLIC))
        tw_buffer_add_string(out, " (symbolic)");
    if (is_true(event, TW_FIELD_LOADED))
        tw_buffer_add_string(out, " (loaded)");
    if (is_true(event, TW_FIELD_WRITING))
        tw_buffer_add_string(out, " (to write)");
    if (tw_value_int(tw_message_get(event, TW_FIELD_RESULT), &result) == TW_OK && result != 0)
        tw_buffer_printf(out, ": %s", tw_describe_errno(result).text);
    add_field(out, " sha256 ", event, TW_FIELD_SHA256);
}

static void describe_peer(struct tw_buffer *out, const struct tw_message *event)
{
    const struct tw_value *address = tw_message_get(event, TW_FIELD_ADDRESS);
    const char *text = "";
    int64_t result = 0;

    if (tw_value_bytes(address, &text, NULL) == TW_OK && strchr(text, ':')) {
        tw_buffer_add_char(out, '[');
        tw_text_escape(out, text, strlen(text));
        tw_buffer_add_char(out, ']');
    } else {
        tw_describe_value(out, address ? address : tw_message_get(event, TW_FIELD_PATH));
    }
    add_field(out, ":", event, TW_FIELD_PORT);
    add_field(out, " ", event, TW_FIELD_PROTOCOL);
    if (tw_value_int(tw_message_get(event, TW_FIELD_RESULT), &result) != TW_OK)
        add_field(out, " result ", event, TW_FIELD_RESULT);
    else if (result == -EINPROGRESS)
        tw_buffer_add_string(out, " (in progress)");
    else if (result != 0)
        tw_buffer_printf(out, " failed: %s", tw_describe_errno(result).text);
}

void tw_event_describe_target(struct tw_buffer *out, const struct tw_message *event)
{
    if (tw_message_is(event, TW_CLASS_EVENT, TW_EVENT_NETWORK))
        describe_peer(out, event);
    else
        describe_file(out, event);
}

bool tw_event_next_output_line(struct tw_buffer *out, const struct tw_message *event,
                               size_t *cursor)
{
    const struct tw_value *value = tw_message_get(event, TW_FIELD_TEXT);
    const char *text = "", *end;
    size_t length = 0;
    int state = tw_value_text(value, &text, &length);

    if (*cursor >= length) {
        if (state == TW_OK || (state == TW_REDACTED && !*tw_value_reason(value)) ||
            *cursor == SIZE_MAX)
            return false;
        (state == TW_WRONG_TYPE ? tw_describe_value : tw_describe_flaw)(out, value);
        *cursor = SIZE_MAX;
        return true;
    }
    text += *cursor;
    end = memchr(text, '\n', length - *cursor);
    length = end ? (size_t)(end - text) : length - *cursor;
    tw_text_escape(out, text, length);
    *cursor += length + 1;
    return true;
}
