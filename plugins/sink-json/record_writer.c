#include "record_writer.h"

#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/record.h>

#include <tracewire/names.h>

/* Keys are added with their punctuation, as constants, since this runs for every message. */
static bool write_identity(struct tw_buffer *out, const struct tw_message *message,
                           int message_class)
{
    const char *kind = tw_message_kind(message);

    switch (message_class) {
    case TW_CLASS_EVENT:
        tw_buffer_add_string(out, "{\"type\":\"event\",\"source\":");
        tw_buffer_add_uint(out, tw_message_source(message));
        tw_buffer_add_string(out, ",\"id\":");
        tw_buffer_add_uint(out, tw_message_id(message));
        tw_buffer_add_string(out, ",\"kind\":");
        tw_json_write_string(out, NULL, kind);
        return true;
    case TW_CLASS_STATE:
        tw_buffer_add_string(out, "{\"type\":\"state\",\"source\":");
        tw_buffer_add_uint(out, tw_message_source(message));
        tw_json_write_string(out, "update", kind);
        return true;
    case TW_CLASS_FATAL:
        tw_buffer_add_string(out, "{\"type\":\"fatal\",\"source\":");
        tw_buffer_add_uint(out, tw_message_source(message));
        return true;
    case TW_CLASS_STREAM:
        tw_buffer_add_char(out, '{');
        tw_json_write_string(out, "type", kind);
        if (strcmp(kind, TW_STREAM_END) != 0)
            tw_json_write_uint(out, "source", tw_message_source(message));
        return true;
    default:
        return false;
    }
}

static void write_parent(struct tw_buffer *out, const struct tw_message *event)
{
    uint64_t id;
    int link = tw_message_parent(event, &id);

    if (link == TW_LINK_SPAWN || link == TW_LINK_BECOME) {
        tw_json_write_open(out, "parent", '{');
        tw_json_write_string(out, "link", link == TW_LINK_SPAWN ? "spawn" : "become");
        tw_json_write_uint(out, "id", id);
        tw_json_write_close(out, '}');
    } else if (strcmp(tw_message_kind(event), TW_EVENT_EXEC) == 0) {
        tw_json_write_null(out, "parent");
    }
}

static void write_settled_ids(struct tw_buffer *out, const struct tw_message *update)
{
    size_t count;
    const uint64_t *ids = tw_message_ids(update, &count);

    tw_json_write_open(out, "ids", '[');
    for (size_t i = 0; i < count; i++)
        tw_json_write_uint(out, NULL, ids[i]);
    tw_json_write_close(out, ']');
}

static void write_field(struct tw_buffer *out, const struct tw_value *field, int message_class)
{
    size_t length;
    const char *key = tw_value_key(field, &length);
    int64_t time;

    if (tw_record_key_is_envelope(message_class, key, length)) {
        if (tw_value_state(field) != TW_ABSENT)
            tw_json_write_hex_key(out, key, length);
        tw_json_write_value(out, NULL, field);
    } else if (tw_record_key_is_time(key, length) && tw_value_int(field, &time) == TW_OK) {
        tw_json_write_key(out, key, length);
        tw_buffer_add_int(out, time);
    } else {
        tw_json_write_member(out, key, length, field);
    }
}

bool record_write(struct tw_buffer *out, const struct tw_message *message)
{
    int message_class = tw_message_class(message);
    int64_t time_ns;
    int32_t pid;

    if (!write_identity(out, message, message_class))
        return false;
    if (tw_message_time(message, &time_ns) == TW_OK) {
        tw_buffer_add_string(out, ",\"time_ns\":");
        tw_buffer_add_int(out, time_ns);
    }
    if (tw_message_pid(message, &pid) == TW_OK) {
        tw_buffer_add_string(out, ",\"pid\":");
        tw_buffer_add_int(out, pid);
    }
    if (message_class == TW_CLASS_EVENT)
        write_parent(out, message);
    if (message_class == TW_CLASS_STATE)
        write_settled_ids(out, message);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field))
        write_field(out, field, message_class);
    tw_buffer_add_char(out, '}');
    return true;
}
