#include "binary/decode/fields.h"

#include "binary/decode/printk.h"

#include <errno.h>

#define REASON_OUTSIDE "outside the record"

static void add_span(struct field_writer *writer, const char *key, struct span bytes)
{
    tw_build_bytes(writer->emitter->builder, key, bytes.at, span_length(bytes));
}

static void add_line(struct field_writer *writer, const char *key, struct span text)
{
    span_take_suffix(&text, "\n");
    add_span(writer, key, text);
}

static void add_number(struct field_writer *writer, const char *key, const char *at, uint32_t size,
                       bool is_signed)
{
    uint64_t bits = bytes_load(at, size, writer->layout->big_endian);

    if (is_signed)
        tw_build_int(writer->emitter->builder, key, bytes_sign_extend(bits, size));
    else
        tw_build_uint(writer->emitter->builder, key, bits);
}

static void add_numbers(struct field_writer *writer, const struct planned_field *planned,
                        struct span bytes)
{
    uint32_t size = planned->element_size;
    bool is_signed = field_has_signed_elements(planned->field);

    tw_build_list(writer->emitter->builder, planned->field->name);
    for (; span_length(bytes) >= size; bytes.at += size)
        add_number(writer, NULL, bytes.at, size, is_signed);
    tw_build_close(writer->emitter->builder);
}

static void add_pointer(struct field_writer *writer, const struct planned_field *planned,
                        struct span bytes)
{
    const char *key = planned->field->name;
    uint64_t address = bytes_load(bytes.at, planned->field->size, writer->layout->big_endian);
    struct place found = addresses_find(
        writer->addresses, planned->use == USE_STRING ? TABLE_STRINGS : TABLE_SYMBOLS, address);

    if (!found.name) {
        tw_build_uint(writer->emitter->builder, key, address);
        emitter_label_address(writer->emitter, key, address);
        return;
    }
    writer->scratch.length = 0;
    place_print(&writer->scratch, found, planned->use == USE_PLACE);
    tw_build_string(writer->emitter->builder, key, tw_buffer_string(&writer->scratch));
    emitter_note(writer->emitter, NOTE_SYMBOLIC, key);
    writer->named[writer->named_count++] = (struct address_name){address, key};
}

/* The format declares eight callers, but the record is as long as the stack was deep. */
static void add_stack(struct field_writer *writer, const struct plan *plan,
                      const struct planned_field *planned, const struct record *record,
                      struct span bytes)
{
    uint32_t size = planned->element_size;
    uint64_t left = UINT64_MAX;
    bool is_kernel = strcmp(plan->name, "kernel_stack") == 0;
    bool named = false;

    field_read_number(writer->layout, record, plan_find(plan, "size"), &left);
    tw_build_list(writer->emitter->builder, planned->field->name);
    for (; span_length(bytes) >= size && left > 0; bytes.at += size, left--) {
        uint64_t address = bytes_load(bytes.at, size, writer->layout->big_endian);

        if (address == 0 || bytes_sign_extend(address, size) == -1)
            break;
        struct place found = is_kernel ? addresses_find(writer->addresses, TABLE_SYMBOLS, address)
                                       : (struct place){0};

        if (found.name)
            tw_build_string(writer->emitter->builder, NULL, found.name);
        else
            tw_build_uint(writer->emitter->builder, NULL, address);
        named |= found.name != NULL;
    }
    tw_build_close(writer->emitter->builder);
    if (named)
        emitter_note(writer->emitter, NOTE_SYMBOLIC, planned->field->name);
}

static void add_arguments(struct field_writer *writer, const struct plan *plan,
                          const struct planned_field *planned, const struct record *record,
                          struct span bytes)
{
    uint64_t address;
    struct place format = {0};

    if (field_read_number(writer->layout, record, plan_find(plan, "fmt"), &address))
        format = addresses_find(writer->addresses, TABLE_STRINGS, address);
    if (!format.name) {
        add_numbers(writer, planned, bytes);
        return;
    }
    writer->scratch.length = 0;
    int error =
        printk_render(&writer->scratch, writer->layout, writer->addresses, format.name, bytes);
    const char *text = tw_buffer_string(&writer->scratch);

    add_line(writer, planned->field->name,
             span_of(text, writer->scratch.failed ? 0 : writer->scratch.length));
    if (error < 0)
        tw_build_mark(writer->emitter->builder, TW_PARTIAL, "the arguments do not fit the format");
    emitter_note(writer->emitter, NOTE_SYMBOLIC, planned->field->name);
}

/* A string has at least its NUL, so a length of 0 is the kernel's mark for a fault. */
static void add_probe_text(struct field_writer *writer, const char *key,
                           const struct format_field *field, const struct record *record)
{
    struct span bytes;

    if (!field_locate(writer->layout, record, field, &bytes))
        tw_build_error(writer->emitter->builder, key, REASON_OUTSIDE);
    else if (span_empty(bytes))
        tw_build_error(writer->emitter->builder, key, REASON_FAULT);
    else
        add_span(writer, key, span_to_nul(bytes));
}

static void add_probe_texts(struct field_writer *writer, const struct format_field *field,
                            const struct record *record)
{
    struct format_field element = *field;

    element.size = sizeof(uint32_t);
    tw_build_list(writer->emitter->builder, field->name);
    for (; element.offset + element.size <= field->offset + field->size;
         element.offset += element.size)
        add_probe_text(writer, NULL, &element, record);
    tw_build_close(writer->emitter->builder);
}

static void field_add(struct field_writer *writer, const struct plan *plan,
                      const struct planned_field *planned, const struct record *record)
{
    const struct format_field *field = planned->field;
    bool takes_rest =
        planned->use == USE_STACK || planned->use == USE_LINE || planned->use == USE_ARGUMENTS;
    struct span bytes;

    if (field->is_text_list && (uint64_t)field->offset + field->size <= record->size) {
        add_probe_texts(writer, field, record);
        return;
    }
    if (takes_rest ? !record_rest(record, field->offset, &bytes)
                   : !field_locate(writer->layout, record, field, &bytes)) {
        tw_build_error(writer->emitter->builder, field->name, REASON_OUTSIDE);
        return;
    }
    switch (planned->use) {
    case USE_NUMBER:
        add_number(writer, field->name, bytes.at, field->size, field->is_signed);
        break;
    case USE_NUMBERS:
        add_numbers(writer, planned, bytes);
        break;
    case USE_TEXT:
        add_span(writer, field->name, span_to_nul(bytes));
        break;
    case USE_PROBE_TEXT:
        add_probe_text(writer, field->name, field, record);
        break;
    case USE_BYTES:
        add_span(writer, field->name, bytes);
        break;
    case USE_SYMBOL:
    case USE_PLACE:
    case USE_STRING:
        add_pointer(writer, planned, bytes);
        break;
    case USE_STACK:
        add_stack(writer, plan, planned, record, bytes);
        break;
    case USE_LINE:
        add_line(writer, field->name, span_to_nul(bytes));
        break;
    case USE_ARGUMENTS:
        add_arguments(writer, plan, planned, record, bytes);
        break;
    }
}

/* This map follows that of the fields, and is closed in its place when the event is sent. */
static void addresses_add(struct field_writer *writer)
{
    struct tw_builder *builder = writer->emitter->builder;

    tw_build_close(builder);
    tw_build_map(builder, TW_FIELD_ADDRESSES);
    for (size_t i = 0; i < writer->named_count; i++)
        tw_build_uint(builder, writer->named[i].name, writer->named[i].address);
    writer->named_count = 0;
}

int fields_add(struct field_writer *writer, const struct plan *plan, const struct record *record)
{
    uint64_t called;
    uint64_t returned;

    for (size_t i = 0; i < plan->field_count; i++) {
        if (!plan->fields[i].is_unread)
            field_add(writer, plan, &plan->fields[i], record);
    }

    if (!plan->format) {
        add_span(writer, "data", span_of(record->data, record->size));
        emitter_note(writer->emitter, NOTE_UNKNOWN, "data");
    } else if (plan->role == ROLE_GRAPH_EXIT &&
               field_read_number(writer->layout, record, plan_find(plan, "calltime"), &called) &&
               field_read_number(writer->layout, record, plan_find(plan, "rettime"), &returned) &&
               returned >= called) {
        tw_build_uint(writer->emitter->builder, FIELD_DURATION, returned - called);
    }
    if (writer->named_count > 0)
        addresses_add(writer);
    return writer->scratch.failed ? -ENOMEM : writer->addresses->error;
}
