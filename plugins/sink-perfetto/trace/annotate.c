#include "trace/annotate.h"

#include "trace/schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/protobuf.h>

static void add_content(struct writer *writer, const struct tw_value *value);

/* Opens an annotation in that field of the event or of another annotation. */
static size_t open_named(struct writer *writer, uint32_t field, const char *name)
{
    size_t mark = tw_proto_open(&writer->packet, field);
    const char *shown = *name ? name : "<no name>";

    tw_proto_add_number(&writer->packet, ANNOTATION_NAME_IID,
                        writer_intern(writer, STRINGS_ANNOTATION_NAME, shown, strlen(shown)));
    return mark;
}

static void add_bytes(struct writer *writer, const char *data, size_t length)
{
    tw_proto_add_number(&writer->packet, ANNOTATION_STRING_IID,
                        writer_intern(writer, STRINGS_ANNOTATION_VALUE, data, length));
}

/* Adds what was put together in the writer's text. */
static void add_text(struct writer *writer)
{
    add_bytes(writer, writer->text.data, writer->text.length);
}

static void add_named_text(struct writer *writer, uint32_t field, const char *name)
{
    size_t mark = open_named(writer, field, name);

    add_text(writer);
    tw_proto_close(&writer->packet, mark);
}

/* A list or map that is partial gets one more item, which says so. */
static void add_state_item(struct writer *writer, const struct tw_value *container)
{
    size_t mark;

    if (tw_value_state(container) == TW_OK)
        return;
    if (tw_value_type(container) == TW_TYPE_MAP)
        mark = open_named(writer, ANNOTATION_DICT_ENTRIES, "<state>");
    else
        mark = tw_proto_open(&writer->packet, ANNOTATION_ARRAY_VALUES);
    tw_describe_state(writer_text(writer), container);
    add_text(writer);
    tw_proto_close(&writer->packet, mark);
}

static void add_container(struct writer *writer, const struct tw_value *container)
{
    bool is_map = tw_value_type(container) == TW_TYPE_MAP;

    for (const struct tw_value *item = tw_value_first(container); item;
         item = tw_value_next(item)) {
        size_t mark = is_map ? open_named(writer, ANNOTATION_DICT_ENTRIES, tw_value_key(item, NULL))
                             : tw_proto_open(&writer->packet, ANNOTATION_ARRAY_VALUES);

        add_content(writer, item);
        tw_proto_close(&writer->packet, mark);
    }
    add_state_item(writer, container);
}

/* Adds bytes as they are and anything else as people read it, then the state. */
static void describe_plainly(struct tw_buffer *out, const struct tw_value *value)
{
    const char *data;
    size_t length;

    if (tw_value_text(value, &data, &length) > TW_REDACTED) {
        tw_describe_value(out, value);
        return;
    }
    tw_buffer_add(out, data, length);
    tw_describe_flaw(out, value);
}

static void add_content(struct writer *writer, const struct tw_value *value)
{
    struct tw_buffer *out = &writer->packet;
    int type = tw_value_type(value);
    const char *data;
    size_t length;
    int64_t number;
    uint64_t address;
    double real;
    int truth;

    if (tw_value_bytes(value, &data, &length) == TW_OK) {
        add_bytes(writer, data, length);
    } else if (type == TW_TYPE_INT && tw_value_int(value, &number) == TW_OK) {
        tw_proto_add_number(out, ANNOTATION_INT, number);
    } else if (type == TW_TYPE_UINT && tw_value_uint(value, &address) == TW_OK) {
        tw_proto_add_number(out, ANNOTATION_POINTER, address);
    } else if (tw_value_real(value, &real) == TW_OK) {
        tw_proto_add_double(out, ANNOTATION_DOUBLE, real);
    } else if (tw_value_bool(value, &truth) == TW_OK) {
        tw_proto_add_number(out, ANNOTATION_BOOL, truth != 0);
    } else if (tw_value_first(value)) {
        add_container(writer, value);
    } else {
        describe_plainly(writer_text(writer), value);
        add_text(writer);
    }
}

void annotate_int(struct writer *writer, const char *name, int64_t number)
{
    size_t mark = open_named(writer, EVENT_ANNOTATIONS, name);

    tw_proto_add_number(&writer->packet, ANNOTATION_INT, number);
    tw_proto_close(&writer->packet, mark);
}

void annotate_string(struct writer *writer, const char *name, const char *string)
{
    size_t mark = open_named(writer, EVENT_ANNOTATIONS, name);

    add_bytes(writer, string, strlen(string));
    tw_proto_close(&writer->packet, mark);
}

void annotate_value(struct writer *writer, const char *name, const struct tw_value *value)
{
    size_t mark;

    if (!value)
        return;
    mark = open_named(writer, EVENT_ANNOTATIONS, name);
    add_content(writer, value);
    tw_proto_close(&writer->packet, mark);
}

void annotate_texts(struct writer *writer, const char *name, const struct tw_buffer *texts,
                    uint64_t more)
{
    size_t list, mark;

    if (texts->length == 0 || texts->failed)
        return;
    list = open_named(writer, EVENT_ANNOTATIONS, name);
    for (const char *at = texts->data; at < texts->data + texts->length; at += strlen(at) + 1) {
        mark = tw_proto_open(&writer->packet, ANNOTATION_ARRAY_VALUES);
        add_bytes(writer, at, strlen(at));
        tw_proto_close(&writer->packet, mark);
    }
    if (more) {
        mark = tw_proto_open(&writer->packet, ANNOTATION_ARRAY_VALUES);
        tw_buffer_printf(writer_text(writer), "<%llu more>", (unsigned long long)more);
        add_text(writer);
        tw_proto_close(&writer->packet, mark);
    }
    tw_proto_close(&writer->packet, list);
}

void annotate_items(struct writer *writer, const struct tw_value *map)
{
    if (tw_value_type(map) != TW_TYPE_MAP)
        return;
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item))
        annotate_value(writer, tw_value_key(item, NULL), item);
}

void annotate_trace_event(struct writer *writer, const struct tw_message *event)
{
    const struct tw_value *fields = tw_message_get(event, TW_FIELD_FIELDS);

    annotate_items(writer, fields);
    if (tw_value_state(fields) != TW_OK)
        annotate_value(writer, TW_FIELD_FIELDS, fields);
    annotate_value(writer, "labels", tw_message_get(event, "labels"));
    /* The kernel's prefix for what every event has. Many have a field of their own named cpu. */
    annotate_value(writer, "common_cpu", tw_message_get(event, TW_FIELD_CPU));
    annotate_value(writer, "common_context", tw_message_get(event, TW_FIELD_CONTEXT));
    annotate_value(writer, "common_instance", tw_message_get(event, TW_FIELD_INSTANCE));
}

/* The arguments as one line, to read and to paste into a shell. */
static void annotate_command(struct writer *writer, const struct tw_value *argv)
{
    struct tw_buffer *text = writer_text(writer);

    if (!argv)
        return;
    for (const struct tw_value *arg = tw_value_first(argv); arg; arg = tw_value_next(arg)) {
        if (text->length > 0)
            tw_buffer_add_char(text, ' ');
        tw_describe_value(text, arg);
    }
    if (text->length > 0 && tw_value_state(argv) != TW_OK)
        tw_buffer_add_char(text, ' ');
    tw_describe_state(text, argv);
    add_named_text(writer, EVENT_ANNOTATIONS, "command");
}

/* "1: /dev/null (O_WRONLY)" */
static void describe_descriptor(struct tw_buffer *out, const struct tw_value *descriptor)
{
    const struct tw_value *flags = tw_value_get(descriptor, TW_FIELD_FLAGS);
    int64_t number;
    uint64_t bits;

    if (tw_value_state(descriptor) != TW_OK ||
        tw_value_int(tw_value_get(descriptor, TW_FIELD_FD), &number) != TW_OK) {
        tw_describe_value(out, descriptor);
        return;
    }
    tw_buffer_add_int(out, number);
    tw_buffer_add_string(out, ": ");
    describe_plainly(out, tw_value_get(descriptor, TW_FIELD_PATH));
    if (!flags)
        return;
    tw_buffer_add_string(out, " (");
    if (tw_value_uint(flags, &bits) == TW_OK)
        tw_buffer_add_string(out, tw_describe_open_flags(bits).text);
    else
        tw_describe_value(out, flags);
    tw_buffer_add_char(out, ')');
}

static void annotate_descriptors(struct writer *writer, const struct tw_value *fds)
{
    size_t list = open_named(writer, EVENT_ANNOTATIONS, TW_FIELD_FDS);

    for (const struct tw_value *item = tw_value_first(fds); item; item = tw_value_next(item)) {
        size_t mark = tw_proto_open(&writer->packet, ANNOTATION_ARRAY_VALUES);

        describe_descriptor(writer_text(writer), item);
        add_text(writer);
        tw_proto_close(&writer->packet, mark);
    }
    add_state_item(writer, fds);
    tw_proto_close(&writer->packet, list);
}

void annotate_exec(struct writer *writer, const struct tw_message *exec)
{
    uint64_t parent;
    int link = tw_message_parent(exec, &parent);
    int32_t pid;

    annotate_command(writer, tw_message_get(exec, TW_FIELD_ARGV));
    annotate_int(writer, "id", (int64_t)tw_message_id(exec));
    if (link != TW_LINK_NONE)
        annotate_int(writer, link == TW_LINK_SPAWN ? "spawned_by" : "replaces", (int64_t)parent);
    if (tw_message_pid(exec, &pid) == TW_OK)
        annotate_int(writer, "pid", pid);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(exec)); field;
         field = tw_value_next(field)) {
        const char *key = tw_value_key(field, NULL);

        if (strcmp(key, TW_FIELD_FDS) == 0 && tw_value_type(field) == TW_TYPE_LIST &&
            tw_value_first(field))
            annotate_descriptors(writer, field);
        else
            annotate_value(writer, key, field);
    }
}

void annotate_exit(struct writer *writer, const struct tw_message *exit)
{
    const struct tw_value *usage = tw_message_get(exit, TW_FIELD_USAGE);
    int64_t user, system, kilobytes;

    if (tw_value_int(tw_value_get(usage, TW_FIELD_USER_NS), &user) == TW_OK &&
        tw_value_int(tw_value_get(usage, TW_FIELD_SYSTEM_NS), &system) == TW_OK &&
        !__builtin_add_overflow(user, system, &user))
        annotate_string(writer, "cpu_time", tw_describe_duration(user).text);
    if (tw_value_int(tw_value_get(usage, TW_FIELD_MAX_RSS_KB), &kilobytes) == TW_OK)
        annotate_string(writer, "peak_memory", tw_describe_size((uint64_t)kilobytes * 1024).text);
    annotate_items(writer, tw_message_fields(exit));
}
