/* sink-json: writes a recording, one record a line, or one document of the execs. */
#include "record_writer.h"

#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/record.h>

#include <tracewire/plugin.h>

#include <errno.h>
#include <stdlib.h>

struct json_sink {
    struct tw_host *host;
    struct tw_output *output;
    struct tw_buffer text;
    bool is_document;

    /* What a document needs for its end. */
    bool has_events;
    const struct tw_message *command_exit;
    const struct tw_message *first_fatal;
    const struct tw_message *end;
};

static const struct tw_option options[] = {
    TW_OPTION(CHOICE, "format", "records|document", "records",
              "Write a recording with one record a line, or one JSON object that lists the execs."),
};

static int sink_create(struct tw_host *host, void **instance)
{
    struct json_sink *sink = calloc(1, sizeof(*sink));

    if (!sink)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    sink->host = host;
    sink->is_document = strcmp(tw_host_option_string(host, "format"), "document") == 0;
    *instance = sink;
    return 0;
}

static void sink_destroy(void *instance)
{
    struct json_sink *sink = instance;

    tw_message_unref(sink->command_exit);
    tw_message_unref(sink->first_fatal);
    tw_message_unref(sink->end);
    tw_buffer_finish(&sink->text);
    free(sink);
}

/* Writes all of the text or none, so that the output never holds half a record. */
static int send_text(struct json_sink *sink)
{
    bool failed = sink->text.failed;

    if (!failed)
        tw_output_write(sink->output, sink->text.data, sink->text.length);
    tw_buffer_clear(&sink->text);
    return failed ? tw_host_fail(sink->host, -ENOMEM, "out of memory") : 0;
}

static int sink_start(void *instance)
{
    struct json_sink *sink = instance;
    struct tw_buffer *out = &sink->text;

    sink->output = tw_sink_output(sink->host);
    tw_json_write_open(out, NULL, '{');
    if (!sink->is_document)
        tw_json_write_string(out, "type", "header");
    tw_json_write_int(out, "schema", TW_RECORD_SCHEMA);
    tw_json_write_string(out, "version", tw_version());
    if (sink->is_document)
        tw_json_write_open(out, "events", '[');
    else
        tw_buffer_add_string(out, "}\n");
    return send_text(sink);
}

static void keep_first(const struct tw_message **kept, const struct tw_message *message)
{
    if (!*kept)
        *kept = tw_message_ref(message);
}

static int document_write(struct json_sink *sink, const struct tw_message *message)
{
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC)) {
        tw_buffer_add_string(&sink->text, sink->has_events ? ",\n" : "\n");
        record_write(&sink->text, message);
        sink->has_events = sink->has_events || !sink->text.failed;
        return send_text(sink);
    }
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACEE_EXIT))
        keep_first(&sink->command_exit, message);
    else if (tw_message_class(message) == TW_CLASS_FATAL)
        keep_first(&sink->first_fatal, message);
    else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END))
        keep_first(&sink->end, message);
    return 0;
}

static int sink_write(void *instance, const struct tw_message *message)
{
    struct json_sink *sink = instance;

    if (sink->is_document)
        return document_write(sink, message);
    if (!record_write(&sink->text, message))
        return 0;
    tw_buffer_add_char(&sink->text, '\n');
    return send_text(sink);
}

static const struct tw_value *field_of(const struct tw_message *message, const char *key)
{
    return message ? tw_message_get(message, key) : NULL;
}

static int sink_finish(void *instance)
{
    struct json_sink *sink = instance;
    const struct tw_message *ending = sink->command_exit ? sink->command_exit : sink->end;
    struct tw_buffer *out = &sink->text;

    if (!sink->is_document)
        return 0;
    tw_buffer_add_string(out, "\n]");
    tw_json_write_value(out, TW_FIELD_EXIT_CODE, field_of(ending, TW_FIELD_EXIT_CODE));
    tw_json_write_value(out, TW_FIELD_SIGNAL, field_of(ending, TW_FIELD_SIGNAL));
    tw_json_write_value(out, TW_FIELD_EXIT_STATUS, field_of(sink->end, TW_FIELD_EXIT_STATUS));
    tw_json_write_value(out, TW_FIELD_LOST, field_of(sink->end, TW_FIELD_LOST));
    tw_json_write_value(out, TW_FIELD_INTERRUPTED, field_of(sink->end, TW_FIELD_INTERRUPTED));
    tw_json_write_value(out, TW_FATAL, field_of(sink->first_fatal, TW_FIELD_MESSAGE));
    tw_buffer_add_string(out, "}\n");
    return send_text(sink);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_MACHINE_OUTPUT | TW_SINK_ANY_THREAD,
        .name = "json",
        .summary = "Write a recording, which jq can query and any sink can replay.",
        .options = options,
        .option_count = sizeof(options) / sizeof(options[0]),
        .default_filter = "all",
        .create = sink_create,
        .destroy = sink_destroy,
        .start = sink_start,
        .finish = sink_finish,
        .write = sink_write,
    };

    return index == 0 ? &plugin : NULL;
}
