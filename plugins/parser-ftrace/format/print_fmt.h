/*
 * Splits a print fmt into its literal text, its conversions, and the field that each argument
 * names. Nothing is evaluated.
 */
#ifndef FTRACE_FORMAT_PRINT_FMT_H
#define FTRACE_FORMAT_PRINT_FMT_H

#include "base/span.h"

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
    char extension;      /* the first letter after %p, such as 'S'; else 0 */
    bool is_hex_dump;    /* its argument is a __print_hex */
    bool left_justified;
    bool zero_padded;
    int32_t width; /* 0 for none */
    enum argument_use use;
    bool or_zero; /* "test ? field : 0", so only a value other than 0 is the field's */
    struct span field;
    int32_t element;
};

struct print_fmt {
    char *text; /* the literals, unescaped */
    struct conversion conversions[PRINT_FMT_MAX_CONVERSIONS];
    size_t count;
    struct span tail; /* the text after the last conversion */
};

/* Returns 0, -EINVAL or -ENOMEM. On success free `text`; the field names point into `source`. */
int print_fmt_parse(struct print_fmt *parsed, const char *source);

#endif
