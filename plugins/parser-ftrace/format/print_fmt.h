/*
 * Splits a print fmt into its literal text, its conversions, and the field that each argument
 * names. Nothing is evaluated.
 */
#ifndef FTRACE_FORMAT_PRINT_FMT_H
#define FTRACE_FORMAT_PRINT_FMT_H

#include "format/directive.h"

#define PRINT_FMT_MAX_CONVERSIONS 128

enum argument_use {
    ARGUMENT_OTHER,   /* of no field, or of several */
    ARGUMENT_PLAIN,   /* the field, at most cast */
    ARGUMENT_ELEMENT, /* one of its elements */
    ARGUMENT_LIST,    /* all of them, through __print_array */
    ARGUMENT_DERIVED, /* some other expression of the one field */
};

struct conversion {
    struct span literal; /* the text before it */
    char letter;         /* 'd', 's', 'p'...; 'x' for %px */
    struct directive directive;
    struct span argument;
    bool is_hex_dump; /* its argument is a __print_hex */
    enum argument_use use;
    bool or_zero; /* "test ? field : 0", so only a value other than 0 is the field's */
    struct span field;
    int32_t element;
    struct span named;   /* the field that a __print_flags or __print_symbolic in it gives a name */
    bool names_all_bits; /* and that is the whole field, not a part of it */
};

struct print_fmt {
    char *text; /* the literals, unescaped */
    struct conversion conversions[PRINT_FMT_MAX_CONVERSIONS];
    size_t count;
    struct span tail; /* the text after the last conversion */
};

/* Returns 0, -EINVAL or -ENOMEM. On success free `text`; the field names point into `source`. */
int print_fmt_parse(struct print_fmt *parsed, const char *source);

/* The first `stop` outside any brackets and quotes, or the end. */
const char *expression_find_outside(struct span text, char stop);

/* Takes a word or a byte. If that starts REC->name or __get_str(name), it returns the name. */
struct span expression_take_reference(struct span *text);

/* The name of the field that the expression is, at most cast; empty if it is anything else. */
struct span expression_whole_field(struct span text);

#endif
