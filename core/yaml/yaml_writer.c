#include "yaml/yaml_writer.h"

#include "plugin/option.h"
#include "yaml/yaml_file.h"

#include <tracewire/sdk/base/base64.h>
#include <tracewire/sdk/base/utf8.h>

#include <ctype.h>

static int append(void *out, unsigned char *data, size_t size)
{
    tw_buffer_add(out, data, size);
    return !((struct tw_buffer *)out)->failed;
}

/* The emitter takes over the event, if that could be made. */
static void emit(struct yaml_writer *writer, int made, yaml_event_t *event)
{
    if (made && writer->failed)
        yaml_event_delete(event);
    else if (!made || !yaml_emitter_emit(&writer->emitter, event))
        writer->failed = true;
}

void yaml_writer_init(struct yaml_writer *writer, struct tw_buffer *out)
{
    yaml_event_t event;

    writer->failed = !yaml_emitter_initialize(&writer->emitter);
    yaml_emitter_set_output(&writer->emitter, append, out);
    yaml_emitter_set_width(&writer->emitter, -1);
    emit(writer, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING), &event);
    emit(writer, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true), &event);
    yaml_writer_open(writer, NULL, YAML_WRITER_MAP);
}

int yaml_writer_finish(struct yaml_writer *writer)
{
    yaml_event_t event;

    yaml_writer_close_map(writer);
    emit(writer, yaml_document_end_event_initialize(&event, true), &event);
    yaml_emitter_delete(&writer->emitter);
    return writer->failed ? -ENOMEM : 0;
}

void yaml_writer_open(struct yaml_writer *writer, const char *key, enum yaml_writer_shape shape)
{
    yaml_event_t event;
    int made;

    if (key)
        yaml_writer_string(writer, key);
    if (shape == YAML_WRITER_MAP || shape == YAML_WRITER_ONE_LINE_MAP)
        made = yaml_mapping_start_event_initialize(
            &event, NULL, NULL, true,
            shape == YAML_WRITER_MAP ? YAML_BLOCK_MAPPING_STYLE : YAML_FLOW_MAPPING_STYLE);
    else
        made = yaml_sequence_start_event_initialize(
            &event, NULL, NULL, true,
            shape == YAML_WRITER_LIST ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE);
    emit(writer, made, &event);
}

void yaml_writer_close_map(struct yaml_writer *writer)
{
    yaml_event_t event;

    emit(writer, yaml_mapping_end_event_initialize(&event), &event);
}

void yaml_writer_close_list(struct yaml_writer *writer)
{
    yaml_event_t event;

    emit(writer, yaml_sequence_end_event_initialize(&event), &event);
}

static void write_scalar(struct yaml_writer *writer, const char *tag, const char *text,
                         yaml_scalar_style_t style)
{
    yaml_event_t event;

    emit(writer,
         yaml_scalar_event_initialize(&event, NULL, (yaml_char_t *)tag, (yaml_char_t *)text, -1,
                                      !tag, !tag, style),
         &event);
}

/* The emitter knows the syntax, but not what a reader takes for a number, a boolean or null. */
static bool may_have_a_type(const char *text)
{
    const char *start = text + strspn(text, "-");

    return (!isalpha((unsigned char)*start) && *start != '/') || strcasecmp(text, "null") == 0 ||
           parse_bool(text, &(bool){false});
}

void yaml_writer_string(struct yaml_writer *writer, const char *text)
{
    struct tw_buffer encoded = {0};

    if (tw_text_is_utf8(text, strlen(text))) {
        write_scalar(writer, NULL, text,
                     may_have_a_type(text) || strchr(text, '\n') ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                                 : YAML_ANY_SCALAR_STYLE);
        return;
    }
    tw_base64_encode(&encoded, text, strlen(text));
    write_scalar(writer, YAML_BINARY_TAG, tw_buffer_string(&encoded),
                 YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    writer->failed |= encoded.failed;
    tw_buffer_finish(&encoded);
}

void yaml_writer_plain(struct yaml_writer *writer, const char *text)
{
    write_scalar(writer, NULL, text, YAML_PLAIN_SCALAR_STYLE);
}
