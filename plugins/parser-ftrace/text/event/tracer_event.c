#include "text/event/tracer_event.h"

#include "text/payload/cut.h"

#define TRACER_SYSTEM "ftrace"

void tracer_event_begin(struct tracer_event *event)
{
    event->key_count = 0;
    emitter_begin(event->emitter, event->header, TRACER_SYSTEM, event->name);
}

static const char *event_use_key(struct tracer_event *event, const char *key)
{
    if (event->key_count < TRACER_EVENT_MAX_FIELDS)
        event->keys[event->key_count++] = key;
    return key;
}

void tracer_event_add_int(struct tracer_event *event, const char *key, int64_t value)
{
    tw_build_int(event->emitter->builder, event_use_key(event, key), value);
}

void tracer_event_add_text(struct tracer_event *event, const char *key, struct span text)
{
    tw_build_bytes(event->emitter->builder, event_use_key(event, key), text.at, span_length(text));
}

void tracer_event_add_symbolic(struct tracer_event *event, const char *key, struct span text)
{
    tracer_event_add_text(event, key, text);
    emitter_note(event->emitter, NOTE_SYMBOLIC, key);
}

/* Returns whether it was a number, which a user's stack writes as <00007f12>. */
static bool address_build(struct tw_builder *builder, const char *key, struct span text)
{
    struct span digits = text;
    bool bracketed = span_take(&digits, "<") && span_take_suffix(&digits, ">");
    uint64_t address;

    if (value_read_number(bracketed ? digits : text, bracketed ? STYLE_HEX : STYLE_POINTER,
                          &address)) {
        tw_build_uint(builder, key, address);
        return true;
    }
    tw_build_bytes(builder, key, text.at, span_length(text));
    return false;
}

void tracer_event_add_address(struct tracer_event *event, const char *key, struct span text)
{
    if (!address_build(event->emitter->builder, event_use_key(event, key), text))
        emitter_note(event->emitter, NOTE_SYMBOLIC, key);
}

void tracer_event_add_stack(struct tracer_event *event, const char *key, struct span lines)
{
    struct tw_builder *builder = event->emitter->builder;
    bool plain = true;

    tw_build_list(builder, event_use_key(event, key));
    while (!span_empty(lines)) {
        struct span frame = span_trim(span_take_line(&lines));
        const char *address = span_find(frame, " ("); /* trace-cmd adds it after the name */

        if (address && span_ends(frame, ")"))
            frame.end = address;
        if (span_take(&frame, "=>"))
            plain &= address_build(builder, NULL, span_trim(frame));
    }
    tw_build_close(builder);
    if (!plain)
        emitter_note(event->emitter, NOTE_SYMBOLIC, key);
}

static bool event_has_key(const struct tracer_event *event, const char *key)
{
    for (size_t i = 0; i < event->key_count; i++) {
        if (strcmp(event->keys[i], key) == 0)
            return true;
    }
    return false;
}

int tracer_event_send(struct tracer_event *event)
{
    const struct event_format *format = NULL;

    do
        format = format_set_find(event->formats, span_of_string(event->name), format);
    while (format && strcmp(format->system, TRACER_SYSTEM) != 0);
    for (size_t i = 0; format && i < format->field_count; i++) {
        if (!event_has_key(event, format->fields[i].name))
            emitter_note(event->emitter, NOTE_MISSING, format->fields[i].name);
    }
    return emitter_send(event->emitter);
}
