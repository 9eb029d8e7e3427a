/* A print fmt as a template: its literal text cuts a payload, and its arguments name the pieces. */
#ifndef FTRACE_TEXT_PAYLOAD_TEMPLATE_H
#define FTRACE_TEXT_PAYLOAD_TEMPLATE_H

#include "format/print_fmt.h"
#include "text/payload/cut.h"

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
    const struct format_field *field; /* NULL for a value that the format does not declare */
    char key[CUT_MAX_KEY + 1];        /* the word before it; else a name made up for it */
    size_t first;
    size_t last;
    enum value_style style;
    bool is_element;
    bool or_zero;
    bool has_hex_prefix; /* in the literal, where a value that stays text would lose it */
};

struct line_template {
    const struct event_format *format; /* may be NULL: then every value is undeclared */
    char *text;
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

/* Fills the cut if the whole payload fits. If lenient, any text may stand where a number should. */
bool template_cut(const struct line_template *template, struct span payload, bool lenient,
                  struct cut *cut);

#endif
