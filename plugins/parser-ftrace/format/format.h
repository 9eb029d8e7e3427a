/* One event's format file: where its fields lie in a record, and how the kernel prints them. */
#ifndef FTRACE_FORMAT_FORMAT_H
#define FTRACE_FORMAT_FORMAT_H

#include "base/limit.h"
#include "base/span.h"

#define FORMAT_MAX_MIB    1
#define FORMAT_MAX_BYTES  MIB(FORMAT_MAX_MIB)
#define FORMAT_MAX_FIELDS 512
#define FORMAT_TOO_LARGE  "the format is larger than " LIMIT_MIB_TEXT(FORMAT_MAX_MIB)

enum field_shape {
    FIELD_SCALAR,   /* any size: a struct is one too */
    FIELD_ARRAY,    /* `size` bytes of elements */
    FIELD_DATA_LOC, /* length << 16 | offset from the record's start */
    FIELD_REL_LOC,  /* length << 16 | offset from this field's end */
    FIELD_TAIL,     /* size 0: the rest of the record */
};

/* The offset and size are the file's claims: check them against each record. */
struct format_field {
    char *name;
    char *type; /* as declared, less the name: "char[16]", "__data_loc u8[]" */
    uint32_t offset;
    uint32_t size;
    enum field_shape shape;
    bool is_signed;
    bool is_text;       /* not a scalar, and its elements are plain char */
    bool is_text_list;  /* a probe's string[N]: it holds N locations, each of a text */
    bool is_long;       /* its elements are longs or pointers */
    uint32_t unit_size; /* see format_field_element_size */
};

struct event_format {
    char *system;
    char *name;
    int32_t id;                  /* -1 if the file has none */
    size_t index;                /* its place in a format_set, for tables kept beside one */
    struct format_field *common; /* the leading common_* fields */
    size_t common_count;
    struct format_field *fields; /* the event's own, in the file's order */
    size_t field_count;
    char *print_fmt; /* all that follows "print fmt: "; NULL if there is none */
};

/*
 * Parses a format file. Returns 0, -ENOMEM, or -EINVAL with `*problem` set to a static phrase. With
 * a NULL system the text needs no name, which suits header_page.
 */
int format_parse(const char *system, const char *text, size_t length, struct event_format **format,
                 const char **problem);
void format_destroy(struct event_format *format);

/* One of the event's own fields, or one of the common ones; NULL if it has none of that name. */
const struct format_field *format_find_field(const struct event_format *format, struct span name);
const struct format_field *format_find_common(const struct event_format *format, const char *name);

/* Whether it is of a probe, whose strings may be unreadable. */
bool format_is_probe(const struct event_format *format);

/* The size of each element of a field that is no scalar; 1 if its type does not tell. Never 0. */
uint32_t format_field_element_size(const struct format_field *field, uint32_t long_size);

/* "scalar", "array", "data_loc", "rel_loc" or "tail". */
const char *format_shape_name(enum field_shape shape);

/* Whether a field that is printed in hexadecimal may be an address, and not a system call's. */
static inline bool format_field_may_be_address(const struct event_format *format,
                                               const struct format_field *field)
{
    return field->shape == FIELD_SCALAR && !field->is_signed && field->size >= 4 &&
           strcmp(format->system, "syscalls") != 0;
}

#endif
