/* What each field of a format stands for, worked out once for all its records. */
#ifndef FTRACE_BINARY_DECODE_PLAN_H
#define FTRACE_BINARY_DECODE_PLAN_H

#include "binary/label/labels.h"

/* The fields that every record starts with. The last two may be NULL. */
struct common_fields {
    const struct format_field *type;
    const struct format_field *pid;
    const struct format_field *flags;
    const struct format_field *preempt_count;
    uint64_t size; /* up to the end of the first two */
};

/* Returns whether the format has a type and a pid. */
bool common_fields_find(struct common_fields *common, const struct event_format *format);

enum field_use {
    USE_NUMBER,
    USE_NUMBERS,
    USE_TEXT,
    USE_PROBE_TEXT, /* one or several, each of which the probe may have failed to read */
    USE_BYTES,      /* a struct */
    USE_SYMBOL,     /* the address of a function */
    USE_PLACE,      /* an address in a function, whose offset matters */
    USE_STRING,     /* the address of a string in printk_formats */
    USE_STACK,      /* return addresses, however many the record holds */
    USE_LINE,       /* a marker's text */
    USE_ARGUMENTS,  /* trace_printk's, packed */
};

struct planned_field {
    const struct format_field *field;
    enum field_use use;
    uint32_t element_size;
    bool is_unread; /* by every sink */
};

enum event_role { ROLE_PLAIN, ROLE_GRAPH_EXIT, ROLE_NEW_TASK, ROLE_RENAME, ROLE_SYSCALL };

struct plan {
    const struct event_format *format; /* NULL if no format has the id */
    uint16_t id;
    const char *name;
    char made_up_name[16];
    enum event_role role;
    bool wanted;
    bool was_sent;
    struct skipper *skipper;                /* the decoder's, once a record was sent; may be NULL */
    struct packer *packer;                  /* likewise */
    struct labels *labels;                  /* NULL if there are none */
    const struct format_field *call_number; /* of raw_syscalls; each is NULL if there is none */
    const struct format_field *call_result; /* of any system call's exit */
    size_t field_count;
    struct planned_field fields[];
};

/* It borrows the format. NULL without memory. Destroy takes NULL. */
struct plan *plan_create(const struct event_format *format, uint16_t id, uint32_t long_size);
void plan_destroy(struct plan *plan);

/* NULL if there is no such field. */
const struct format_field *plan_find(const struct plan *plan, const char *name);

#endif
