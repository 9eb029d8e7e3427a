#include "text/event/tracer_event.h"

#include "text/payload/cut.h"

#define TRACER_SYSTEM "ftrace"

void tracer_event_begin(struct tracer_event *event)
{
    event->key_count = 0;
    memset(event->addresses, 0, sizeof(event->addresses));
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

void tracer_event_add_uint(struct tracer_event *event, const char *key, uint64_t value)
{
    tw_build_uint(event->emitter->builder, event_use_key(event, key), value);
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

void tracer_event_add_unknown(struct tracer_event *event, const char *key, struct span text)
{
    tracer_event_add_text(event, key, text);
    emitter_note(event->emitter, NOTE_UNKNOWN, key);
}

void tracer_event_add_bytes(struct tracer_event *event, const char *key, struct span text)
{
    tw_build_list(event->emitter->builder, event_use_key(event, key));
    for (uint64_t byte; span_take(&text, " ") && span_take_number(&text, 16, &byte);)
        tw_build_uint(event->emitter->builder, NULL, byte);
    tw_build_close(event->emitter->builder);
}

/* Removes the " <c1000000>" that the option sym-addr puts after a symbol, and returns it or 0. */
static uint64_t symbol_take_address(struct span *symbol)
{
    struct span digits = {span_find(*symbol, " <"), symbol->end};
    uint64_t address;

    if (!digits.at || !span_take(&digits, " <") || !span_take_number(&digits, 16, &address) ||
        !span_is(digits, ">"))
        return 0;
    symbol->end = span_find(*symbol, " <");
    return address;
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
    if (event->key_count < TRACER_EVENT_MAX_FIELDS)
        event->addresses[event->key_count] = symbol_take_address(&text);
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
        if (!span_take(&frame, "=>"))
            continue;
        frame = span_trim(frame);
        symbol_take_address(&frame);
        plain &= address_build(builder, NULL, frame);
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

/* This map follows that of the fields, and is closed in its place when the event is sent. */
static void addresses_add(const struct tracer_event *event)
{
    struct tw_builder *builder = event->emitter->builder;
    bool is_open = false;

    for (size_t i = 0; i < event->key_count; i++) {
        if (event->addresses[i] == 0)
            continue;
        if (!is_open) {
            tw_build_close(builder);
            tw_build_map(builder, TW_FIELD_ADDRESSES);
            is_open = true;
        }
        tw_build_uint(builder, event->keys[i], event->addresses[i]);
    }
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
    addresses_add(event);
    return emitter_send(event->emitter);
}
