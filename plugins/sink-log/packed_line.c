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

static void add_list(struct tw_buffer *out, const struct tw_packed_field *items, size_t count,
                     bool prefers_hex)
{
    tw_buffer_add_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            tw_buffer_add_string(out, ", ");
        add_number(out, &items[i], prefers_hex);
    }
    tw_buffer_add_char(out, ']');
}

static void add_fields(struct line *line, const struct tw_trace_event *event, bool with_labels)
{
    bool is_syscall = tw_word_starts_with(event->name, "sys_") && event->name[strlen("sys_")];
    const struct tw_packed_field *field = tw_packed_fields(event->packed);

    for (size_t left = event->packed->field_count; left > 0 && field->item_count < left;
         left -= 1 + field->item_count, field += 1 + field->item_count) {
        const char *key = tw_packed_text(event->texts, field->key);
        const char *label = with_labels ? tw_packed_text(event->texts, field->label) : NULL;
        const char *text = tw_packed_text(event->texts, field->text);

        line_add_key_text(line, key, key ? strlen(key) : 0);
        if (label && trace_line_add_label(line, label, strlen(label)))
            continue;
        if (text)
            tw_text_quote(&line->text, text, strlen(text));
        else if (field->type == TW_TYPE_LIST)
            add_list(&line->text, field + 1, field->item_count, is_syscall);
        else
            add_number(&line->text, field, is_syscall);
    }
}

void packed_line_add(struct line *line, const struct tw_trace_event *event, bool with_labels,
                     bool *needs_nanoseconds)
{
    const char *flags = tw_packed_text(event->texts, event->packed->flags);
    const char *instance = tw_packed_text(event->texts, event->packed->instance);
    struct tw_buffer *out = &line->text;

    add_task(line, tw_trace_event_comm(event), event->pid);
    trace_line_add_cpu(line, (uint32_t)event->cpu);
    if (flags) {
        add_text(line, STYLE_FAINT, flags, strlen(flags));
        tw_buffer_add_char(out, ' ');
    }
    trace_line_add_known_time(line, (struct line_time){.ns = event->time_ns, .is_known = true},
                              TRACE_SECONDS_WIDTH, needs_nanoseconds);
    tw_buffer_add_string(out, ": ");
    if (instance) {
        add_text(line, STYLE_PLACE, instance, strlen(instance));
        tw_buffer_add_char(out, '/');
    }
    add_text(line, STYLE_NAME, event->name, strlen(event->name));
    tw_buffer_add_char(out, ':');
    add_fields(line, event, with_labels);
}
