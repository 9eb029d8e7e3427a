/* Writes one sched_switch event as JSON many times over: json_writer direct|jansson COUNT. */
#include "../plugins/sink-json/record_writer.h"

#include <tracewire/names.h>

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static struct tw_message *build_event(struct tw_builder *builder)
{
    static const char *const lists[] = {TW_FIELD_SYMBOLIC, TW_FIELD_UNKNOWN, TW_FIELD_MISSING};

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_TRACE);
    tw_build_time(builder, 4210892100959);
    tw_build_pid(builder, 31908);
    tw_build_int(builder, TW_FIELD_CPU, 1);
    tw_build_string(builder, TW_FIELD_COMM, "cc1");
    tw_build_string(builder, TW_FIELD_FLAGS, "d..2.");
    tw_build_string(builder, TW_FIELD_CONTEXT, "nopreempt");
    tw_build_string(builder, TW_FIELD_SYSTEM, "sched");
    tw_build_string(builder, TW_FIELD_NAME, "sched_switch");
    tw_build_map(builder, TW_FIELD_FIELDS);
    tw_build_string(builder, "prev_comm", "cc1");
    tw_build_int(builder, "prev_pid", 31908);
    tw_build_int(builder, "prev_prio", 120);
    tw_build_int(builder, "prev_state", 1);
    tw_build_string(builder, "next_comm", "swapper/1");
    tw_build_int(builder, "next_pid", 0);
    tw_build_int(builder, "next_prio", 120);
    tw_build_close(builder);
    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
        tw_build_list(builder, lists[i]);
        tw_build_close(builder);
    }
    return tw_build_finish(builder);
}

static json_t *convert(const struct tw_value *value);

static json_t *add_members(json_t *object, const struct tw_value *map)
{
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item))
        json_object_set_new_nocheck(object, tw_value_key(item, NULL), convert(item));
    return object;
}

/* Only what this event needs, which flatters jansson. */
static json_t *convert(const struct tw_value *value)
{
    const char *data;
    size_t length;
    int64_t number;

    if (tw_value_int(value, &number) == TW_OK)
        return json_integer(number);
    if (tw_value_bytes(value, &data, &length) == TW_OK)
        return json_stringn(data, length);
    return tw_value_type(value) == TW_TYPE_MAP ? add_members(json_object(), value) : json_array();
}

static void write_with_jansson(struct tw_buffer *out, const struct tw_message *event)
{
    const size_t room = 4096;
    json_t *record = json_object();
    int64_t time_ns = 0;
    int32_t pid = 0;

    tw_message_time(event, &time_ns);
    tw_message_pid(event, &pid);
    json_object_set_new_nocheck(record, "type", json_string_nocheck("event"));
    json_object_set_new_nocheck(record, "source", json_integer(tw_message_source(event)));
    json_object_set_new_nocheck(record, "id", json_integer((json_int_t)tw_message_id(event)));
    json_object_set_new_nocheck(record, "kind", json_string(tw_message_kind(event)));
    json_object_set_new_nocheck(record, "time_ns", json_integer(time_ns));
    json_object_set_new_nocheck(record, "pid", json_integer(pid));
    add_members(record, tw_message_fields(event));
    out->length += json_dumpb(record, tw_buffer_reserve(out, room), room, JSON_COMPACT);
    json_decref(record);
}

int main(int argc, char **argv)
{
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *event = builder ? build_event(builder) : NULL;
    struct tw_buffer text = {0};

    if (argc != 3 || !event)
        return 2;

    bool is_direct = strcmp(argv[1], "direct") == 0;
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--) {
        tw_buffer_clear(&text);
        if (is_direct)
            record_write(&text, event);
        else
            write_with_jansson(&text, event);
        tw_buffer_add_char(&text, '\n');
        fwrite(text.data, 1, text.length, stdout);
    }
    tw_buffer_finish(&text);
    tw_message_unref(event);
    tw_builder_destroy(builder);
    return 0;
}
