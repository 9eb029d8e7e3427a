/* A print fmt as a template: its literal text cuts a payload, and its arguments name the pieces. */
#ifndef FTRACE_FORMAT_TEMPLATE_H
#define FTRACE_FORMAT_TEMPLATE_H

#include "format/format.h"
#include "format/print_fmt.h"

#define CUT_MAX_KEY 63

/* A field that should be a number but does not read as one is symbolic. 0x always means hex. */
enum value_style {
    STYLE_DECIMAL,
    STYLE_HEX,
    STYLE_OCTAL,
    STYLE_POINTER,   /* a number only with 0x: bare, it is a hash or a symbol */
    STYLE_STRING,    /* a text field's own bytes */
    STYLE_PREFIX,    /* the first of them */
    STYLE_HEX_BYTES, /* the same as "61:20:62" */
    STYLE_SYMBOLIC,  /* something made from the field */
};

enum piece_kind { PIECE_DECIMAL, PIECE_HEX, PIECE_CHARACTER, PIECE_TEXT };

/* What one conversion prints. */
struct piece {
    struct span literal; /* the text before it */
    enum piece_kind kind;
    bool padded;       /* with spaces, which are no part of it */
    bool ends_at_key;  /* it follows "key=" and is no free text, so it holds no " other=" */
    size_t max_length; /* SIZE_MAX for any */
};

/* The pieces from `first` to `last`, with what lies between, are one value. */
struct binding {
    const struct format_field *field;    /* NULL for a value that the format does not declare */
    char key[CUT_MAX_KEY + 1];           /* the word before it; else a name made up for it */
    const struct format_field *label_of; /* the field that such a value is a name for, or NULL */
    size_t first;
    size_t last;
    enum value_style style;
    bool is_element;
    bool or_zero;
    bool has_hex_prefix; /* in the literal, where a value that stays text would lose it */
};

struct line_template {
    const struct event_format *format; /* may be NULL: then every value is undeclared */
    struct print_fmt parsed; /* its arguments point into the print fmt, if that still exists */
    struct piece *pieces;
    size_t piece_count;
    struct span tail;
    struct binding *bindings;
    size_t binding_count;
    bool spans_lines; /* it prints a newline, or a string that may hold one */
};

/* Returns 0, -ENOMEM, or -EINVAL for a print fmt that is of no use. Destroy takes NULL. */
int template_create(const struct event_format *format, const char *print_fmt,
                    struct line_template **created);
void template_destroy(struct line_template *template);

/*
 * The template of "name=value" for every field, which is how `trace-cmd report -R` and the kernel's
 * `fields` option print. It takes each number's base from `printed`, which may be NULL.
 */
int template_create_raw(const struct event_format *format, const struct line_template *printed,
                        struct line_template **created);

/* The binding of a field, or the one of a field that is printed after that key; NULL for none. */
const struct binding *template_find_field(const struct line_template *template,
                                          const struct format_field *field);
const struct binding *template_find_key(const struct line_template *template, struct span key);

#endif
