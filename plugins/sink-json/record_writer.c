#include "record_writer.h"

#include "common/json_writer.h"
#include "common/record.h"

#include <tracewire/names.h>

/* Keys are added with their punctuation, as constants, since this runs for every message. */
static bool write_identity(struct buffer *out, const struct tw_message *message, int message_class)
{
    const char *kind = tw_message_kind(message);

    switch (message_class) {
    case TW_CLASS_EVENT:
        buffer_add_string(out, "{\"type\":\"event\",\"source\":");
        buffer_add_uint(out, tw_message_source(message));
        buffer_add_string(out, ",\"id\":");
        buffer_add_uint(out, tw_message_id(message));
        buffer_add_string(out, ",\"kind\":");
        json_write_string(out, NULL, kind);
        return true;
    case TW_CLASS_STATE:
        buffer_add_string(out, "{\"type\":\"state\",\"source\":");
        buffer_add_uint(out, tw_message_source(message));
        json_write_string(out, "update", kind);
        return true;
    case TW_CLASS_FATAL:
        buffer_add_string(out, "{\"type\":\"fatal\",\"source\":");
        buffer_add_uint(out, tw_message_source(message));
        return true;
    case TW_CLASS_STREAM:
        buffer_add_char(out, '{');
        json_write_string(out, "type", kind);
        if (strcmp(kind, TW_STREAM_END) != 0)
            json_write_uint(out, "source", tw_message_source(message));
        return true;
    default:
        return false;
    }
}

static void write_parent(struct buffer *out, const struct tw_message *event)
{
    uint64_t id;
    int link = tw_message_parent(event, &id);

    if (link == TW_LINK_SPAWN || link == TW_LINK_BECOME) {
        json_write_open(out, "parent", '{');
        json_write_string(out, "link", link == TW_LINK_SPAWN ? "spawn" : "become");
        json_write_uint(out, "id", id);
        json_write_close(out, '}');
    } else if (strcmp(tw_message_kind(event), TW_EVENT_EXEC) == 0) {
        json_write_null(out, "parent");
    }
}

static void write_settled_ids(struct buffer *out, const struct tw_message *update)
{
    size_t count;
    const uint64_t *ids = tw_message_ids(update, &count);

    json_write_open(out, "ids", '[');
    for (size_t i = 0; i < count; i++)
        json_write_uint(out, NULL, ids[i]);
    json_write_close(out, ']');
}

static void write_field(struct buffer *out, const struct tw_value *field, int message_class)
{
    size_t length;
    const char *key = tw_value_key(field, &length);
    int64_t time;

    if (record_key_is_envelope(message_class, key, length)) {
        if (tw_value_state(field) != TW_ABSENT)
            json_write_hex_key(out, key, length);
        json_write_value(out, NULL, field);
    } else if (record_key_is_time(key, length) && tw_value_int(field, &time) == TW_OK) {
        json_write_key(out, key, length);
        buffer_add_int(out, time);
    } else {
        json_write_member(out, key, length, field);
    }
}

bool record_write(struct buffer *out, const struct tw_message *message)
{
    int message_class = tw_message_class(message);
    int64_t time_ns;
    int32_t pid;

    if (!write_identity(out, message, message_class))
        return false;
    if (tw_message_time(message, &time_ns) == TW_OK) {
        buffer_add_string(out, ",\"time_ns\":");
        buffer_add_int(out, time_ns);
    }
    if (tw_message_pid(message, &pid) == TW_OK) {
        buffer_add_string(out, ",\"pid\":");
        buffer_add_int(out, pid);
    }
    if (message_class == TW_CLASS_EVENT)
        write_parent(out, message);
    if (message_class == TW_CLASS_STATE)
        write_settled_ids(out, message);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field))
        write_field(out, field, message_class);
    buffer_add_char(out, '}');
    return true;
}
