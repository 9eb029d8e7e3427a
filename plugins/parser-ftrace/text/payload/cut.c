#include "text/payload/cut.h"

#include <stdio.h>

void cut_reset(struct cut *cut, const struct event_format *format)
{
    cut->format = format;
    cut->count = 0;
    cut->undeclared = 0;
    if (format)
        memset(cut->slots, 0, format->field_count * sizeof(*cut->slots));
}

bool cut_has(const struct cut *cut, const struct format_field *field)
{
    return cut->slots[field - cut->format->fields].count > 0;
}

void cut_add(struct cut *cut, const struct format_field *field, struct span text,
             enum value_style style)
{
    struct cut_slot *slot = &cut->slots[field - cut->format->fields];

    if (cut->count == CUT_MAX_VALUES)
        return;
    if (slot->count++ == 0)
        slot->first = (uint16_t)cut->count;
    cut->values[cut->count++] = (struct cut_value){text, style, NULL};
}

void cut_add_element(struct cut *cut, const struct format_field *field, struct span text,
                     enum value_style style)
{
    cut->slots[field - cut->format->fields].by_element = true;
    cut_add(cut, field, text, style);
}

void cut_add_undeclared(struct cut *cut, struct span key, struct span text)
{
    size_t length = span_length(key) < CUT_MAX_KEY ? span_length(key) : CUT_MAX_KEY;
    char *copy;

    if (cut->count == CUT_MAX_VALUES)
        return;
    copy = cut->keys[cut->undeclared++];
    memcpy(copy, key.at, length);
    copy[length] = '\0';
    cut->values[cut->count++] = (struct cut_value){text, STYLE_STRING, copy};
}

void cut_add_extra(struct cut *cut, struct span key, struct span text)
{
    bool in_use = cut->format && format_find_field(cut->format, key);
    char numbered[CUT_MAX_KEY + 1];

    for (size_t i = 0; !in_use && i < cut->undeclared; i++)
        in_use = span_is(key, cut->keys[i]);
    if (in_use) {
        snprintf(numbered, sizeof(numbered), "_%zu_%.*s", cut->count + 1, (int)span_length(key),
                 key.at);
        key = span_of_string(numbered);
    }
    cut_add_undeclared(cut, key, text);
}

static bool number_take(struct span *text, enum value_style style, uint64_t *number)
{
    bool negative = span_take(text, "-");
    unsigned base = style == STYLE_HEX ? 16 : style == STYLE_OCTAL ? 8 : 10;

    if (!negative)
        span_take(text, "+");
    if (span_take(text, "0x") || span_take(text, "0X"))
        base = 16;
    else if (style == STYLE_POINTER)
        return false;
    /* Each constant base compiles to a loop of its own, and those are much faster. */
    bool taken = base == 10   ? span_take_number(text, 10, number)
                 : base == 16 ? span_take_number(text, 16, number)
                              : span_take_number(text, 8, number);

    if (!taken || (negative && *number > (uint64_t)1 << 63))
        return false;
    if (negative)
        *number = -*number;
    return true;
}

bool value_read_number(struct span text, enum value_style style, uint64_t *number)
{
    uint64_t repeated;

    if (style > STYLE_POINTER)
        return false;
    /* The kernel's `fields` option writes "0x78 (120)", and a single byte as "(1)". */
    if (span_take(&text, "("))
        return number_take(&text, STYLE_DECIMAL, number) && span_is(text, ")");
    if (!number_take(&text, style, number))
        return false;
    return span_empty(text) || (span_take(&text, " (") &&
                                number_take(&text, STYLE_DECIMAL, &repeated) && span_is(text, ")"));
}

/* Whether the number is one that a field of that size can hold, printed with either sign. */
static bool number_fits(uint64_t number, uint32_t size)
{
    if (size == 0 || size >= sizeof(number))
        return true;
    /* printf widens a small negative field to an int before %u or %x shows it. */
    return number >> (8 * size) == 0 || (int64_t)number >> (8 * size - 1) == -1 ||
           (number <= UINT32_MAX && (int32_t)number >> (8 * size - 1) == -1);
}

/* Adds a number if the value is one, and else its text. Returns which. */
static bool emit_number(struct emitter *emitter, const char *key, const struct cut_value *value,
                        uint32_t size, bool is_signed)
{
    uint64_t number;

    if (value_read_number(value->text, value->style, &number) && number_fits(number, size)) {
        emitter_add_number(emitter, key, number, size, is_signed);
        return true;
    }
    tw_build_bytes(emitter->builder, key, value->text.at, span_length(value->text));
    return false;
}

static bool emit_text(struct emitter *emitter, const char *key, const struct cut_value *value)
{
    struct span text = value->text;

    if (span_equals(text, CUT_FAULT)) {
        tw_build_error(emitter->builder, key, REASON_FAULT);
        return true;
    }
    if (value->style == STYLE_HEX_BYTES) {
        char bytes[256];
        size_t count = 0;
        uint64_t byte;

        while (count < sizeof(bytes) && span_take_number(&text, 16, &byte)) {
            bytes[count++] = (char)byte;
            span_take(&text, ":");
        }
        tw_build_bytes(emitter->builder, key, bytes, count);
    } else {
        tw_build_bytes(emitter->builder, key, text.at, span_length(text));
    }
    if (value->style == STYLE_PREFIX || (value->style == STYLE_HEX_BYTES && !span_empty(text)))
        tw_build_mark(emitter->builder, TW_PARTIAL, "the kernel cut it short");
    return value->style != STYLE_SYMBOLIC;
}

static bool emit_elements(struct emitter *emitter, const struct format_field *field,
                          const struct cut_value *values, size_t count)
{
    bool plain = true;

    tw_build_list(emitter->builder, field->name);
    for (size_t i = 0; i < count; i++)
        plain &= field->is_text_list
                     ? emit_text(emitter, NULL, &values[i])
                     : emit_number(emitter, NULL, &values[i], field->unit_size, field->is_signed);
    tw_build_close(emitter->builder);
    if (field->shape == FIELD_ARRAY && field->unit_size && count < field->size / field->unit_size)
        tw_build_mark(emitter->builder, TW_PARTIAL, "the text shows only its first elements");
    return plain;
}

/* Walks "1,2" or "0a, 0b", and adds each number if there is an emitter. */
static bool list_walk(struct span text, enum value_style style, const struct format_field *field,
                      struct emitter *emitter)
{
    uint64_t number;

    while (!span_empty(text)) {
        if (!number_take(&text, style, &number) || !number_fits(number, field->unit_size))
            return false;
        if (emitter)
            emitter_add_number(emitter, NULL, number, field->unit_size, field->is_signed);
        if (span_take(&text, ",") + span_take_spaces(&text) == 0 && !span_empty(text))
            return false;
    }
    return true;
}

/* trace-cmd's ARRAY[] lists bytes, whose order the text does not give: wider elements stay text.
 */
static bool emit_list(struct emitter *emitter, const struct format_field *field,
                      const struct cut_value *value)
{
    struct span text = value->text;
    enum value_style style = value->style;
    bool is_list = false;

    if (style <= STYLE_POINTER && span_take(&text, "{")) {
        is_list = span_take_suffix(&text, "}");
    } else if (field->unit_size == 1 && span_take(&text, "ARRAY[")) {
        is_list = span_take_suffix(&text, "]");
        style = STYLE_HEX;
    }
    if (!is_list || !list_walk(text, style, field, NULL)) {
        tw_build_bytes(emitter->builder, field->name, value->text.at, span_length(value->text));
        return false;
    }
    tw_build_list(emitter->builder, field->name);
    list_walk(text, style, field, emitter);
    tw_build_close(emitter->builder);
    return true;
}

/* Returns whether what it added is the field's own value. */
static bool emit_field(const struct cut *cut, const struct cut_slot *slot,
                       const struct format_field *field, struct emitter *emitter)
{
    const struct cut_value *value = &cut->values[slot->first];

    if (slot->by_element)
        return emit_elements(emitter, field, value, slot->count);
    if (field->is_text)
        return emit_text(emitter, field->name, value);
    if (field->shape == FIELD_SCALAR)
        return emit_number(emitter, field->name, value, field->size, field->is_signed);
    return emit_list(emitter, field, value);
}

static void label_emit(const struct cut *cut, const struct cut_slot *slot,
                       const struct format_field *field, struct emitter *emitter)
{
    const struct cut_value *value = &cut->values[slot->first];
    uint64_t number;

    if (slot->label.at)
        emitter_label(emitter, field->name, slot->label);
    else if (slot->count != 1 || slot->by_element || value->style == STYLE_DECIMAL ||
             !value_read_number(value->text, value->style, &number))
        return;
    else if (value->style == STYLE_OCTAL)
        emitter_label_octal(emitter, field->name, number);
    else if (format_field_may_be_address(cut->format, field))
        emitter_label_address(emitter, field->name, number);
}

void cut_emit(const struct cut *cut, struct emitter *emitter)
{
    for (size_t i = 0; cut->format && i < cut->format->field_count; i++) {
        const struct format_field *field = &cut->format->fields[i];

        label_emit(cut, &cut->slots[i], field, emitter);
        if (cut->slots[i].count == 0)
            emitter_note(emitter, NOTE_MISSING, field->name);
        else if (!emit_field(cut, &cut->slots[i], field, emitter))
            emitter_note(emitter, NOTE_SYMBOLIC, field->name);
    }
    for (size_t i = 0; cut->undeclared > 0 && i < cut->count; i++) {
        const struct cut_value *value = &cut->values[i];

        if (value->key) {
            tw_build_bytes(emitter->builder, value->key, value->text.at, span_length(value->text));
            emitter_note(emitter, NOTE_UNKNOWN, value->key);
        }
    }
}
