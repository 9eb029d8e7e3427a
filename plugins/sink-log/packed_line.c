#include "packed_line.h"

#include "trace_line.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/text.h>

static inline void add_text(struct line *line, const char *style, const char *text, size_t length)
{
    line_style(line, style);
    tw_text_escape(&line->text, text, length);
    line_style(line, STYLE_PLAIN);
}

static void add_task(struct line *line, const char *comm, int32_t pid)
{
    struct tw_buffer *out = &line->text;
    size_t length = strlen(comm ? comm : TRACE_NO_COMM);

    trace_line_pad_comm(line, length);
    if (comm)
        add_text(line, STYLE_TASK, comm, length);
    else
        tw_buffer_add_string(out, TRACE_NO_COMM);

    size_t start = out->length;
    tw_buffer_add_char(out, '-');
    tw_buffer_add_uint(out, (uint32_t)pid);
    trace_line_pad_pid(line, out->length - start);
}

static inline void add_number(struct tw_buffer *out, const struct tw_packed_field *field,
                              bool prefers_hex)
{
    if (field->number < 0 ? field->type == TW_TYPE_UINT
                          : prefers_hex && (uint64_t)field->number >= LINE_FIRST_ADDRESS) {
        tw_buffer_add_string(out, "0x");
        tw_buffer_add_hex(out, (uint64_t)field->number);
    } else {
        tw_buffer_add_int(out, field->number);
    }
}

static void add_value(struct tw_buffer *out, const struct tw_trace_event *event,
                      const struct tw_packed_field *field, bool prefers_hex)
{
    if (field->type == TW_TYPE_BYTES) {
        tw_text_quote(out, event->texts + field->text, strlen(event->texts + field->text));
    } else if (field->type == TW_TYPE_LIST) {
        tw_buffer_add_char(out, '[');
        for (size_t i = 1; i <= field->item_count; i++) {
            if (i > 1)
                tw_buffer_add_string(out, ", ");
            add_number(out, &field[i], prefers_hex);
        }
        tw_buffer_add_char(out, ']');
    } else {
        add_number(out, field, prefers_hex);
    }
}

static void add_fields(struct line *line, const struct tw_trace_event *event, bool with_labels)
{
    const struct tw_packed_field *field = tw_packed_fields(event->packed);
    const struct tw_packed_field *end = field + event->packed->field_count;
    bool is_syscall = tw_word_starts_with(event->name, "sys_") && event->name[strlen("sys_")];

    for (; field < end; field += 1 + field->item_count) {
        const char *key = event->texts + field->key, *label = event->texts + field->label;

        line_add_key_text(line, key, strlen(key));
        if (!with_labels || !field->label || !trace_line_add_label(line, label, strlen(label)))
            add_value(&line->text, event, field, is_syscall);
    }
}

void packed_line_add(struct line *line, const struct tw_trace_event *event, bool with_labels,
                     bool *needs_nanoseconds)
{
    const char *flags = event->texts + event->packed->flags;
    const char *instance = event->texts + event->packed->instance;
    struct tw_buffer *out = &line->text;

    add_task(line, tw_trace_event_comm(event), event->pid);
    trace_line_add_cpu(line, (uint32_t)event->cpu);
    if (event->packed->flags) {
        add_text(line, STYLE_FAINT, flags, strlen(flags));
        tw_buffer_add_char(out, ' ');
    }
    trace_line_add_known_time(line, (struct line_time){.ns = event->time_ns, .is_known = true},
                              TRACE_SECONDS_WIDTH, needs_nanoseconds);
    tw_buffer_add_string(out, ": ");
    if (event->packed->instance) {
        add_text(line, STYLE_PLACE, instance, strlen(instance));
        tw_buffer_add_char(out, '/');
    }
    add_text(line, STYLE_NAME, event->name, strlen(event->name));
    tw_buffer_add_char(out, ':');
    add_fields(line, event, with_labels);
}
