/* A payload cut into values: which text belongs to which field, and how it is to be read. */
#ifndef FTRACE_TEXT_PAYLOAD_CUT_H
#define FTRACE_TEXT_PAYLOAD_CUT_H

#include "emit/emitter.h"
#include "format/template.h"

#define CUT_MAX_VALUES 256

/* The key of text that belongs to no field and has no key of its own. */
#define CUT_TEXT_KEY "_text"

/* Stands for a string that a probe could not read. No real string can hold a NUL. */
#define CUT_FAULT span_of("\0", 1)

struct cut_value {
    struct span text;
    enum value_style style;
    const char *key; /* NULL if it belongs to a field */
};

struct cut_slot {
    uint16_t first;
    uint16_t count;
    bool by_element;
    struct span label; /* absent if it has none */
};

struct cut {
    const struct event_format *format; /* NULL if there is none */
    struct cut_slot slots[FORMAT_MAX_FIELDS];
    struct cut_value values[CUT_MAX_VALUES];
    size_t count;
    size_t undeclared;
    char keys[CUT_MAX_VALUES][CUT_MAX_KEY + 1];
};

void cut_reset(struct cut *cut, const struct event_format *format);

/* Whether the field has a value yet. */
bool cut_has(const struct cut *cut, const struct format_field *field);

/* These do nothing once the cut is full. The elements of one field must come in a row. */
void cut_add(struct cut *cut, const struct format_field *field, struct span text,
             enum value_style style);
void cut_add_element(struct cut *cut, const struct format_field *field, struct span text,
                     enum value_style style);
void cut_add_undeclared(struct cut *cut, struct span key, struct span text);

/* The same for a key from the line itself, which gains a number if it is already in use. */
void cut_add_extra(struct cut *cut, struct span key, struct span text);

/* Adds the values to the open event: the fields in the format's order, and then the rest. */
void cut_emit(const struct cut *cut, struct emitter *emitter);

/* Reads the whole text as one integer, in two's complement. */
bool value_read_number(struct span text, enum value_style style, uint64_t *number);

#endif
