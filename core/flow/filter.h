/* The filter: which kinds of display event a sink gets, as a set of bits. */
#ifndef TW_FILTER_H
#define TW_FILTER_H

#include <stdbool.h>

#include "base/error.h"

enum {
    KIND_INFO = 1 << 0,
    KIND_WARNING = 1 << 1,
    KIND_ERROR = 1 << 2,
    KIND_NEW_CHILD = 1 << 3,
    KIND_EXEC = 1 << 4,
    KIND_TRACEE_SPAWN = 1 << 5,
    KIND_TRACEE_EXIT = 1 << 6,
    KIND_NETWORK = 1 << 7,
    KIND_STDERR = 1 << 8,
    KIND_FILE = 1 << 9,
    KIND_TRACE_EVENT = 1 << 10,
    KIND_OTHER = 1 << 11, /* any that has no name here, such as a third party's */
    KIND_ALL = (1 << 12) - 1,
    KIND_TOUCHES = KIND_FILE | KIND_NETWORK | KIND_STDERR, /* those that have `by` */
    KIND_DEFAULT = KIND_WARNING | KIND_ERROR | KIND_EXEC | KIND_TRACEE_EXIT | KIND_TOUCHES |
                   KIND_TRACE_EVENT | KIND_OTHER,
};

/* What the user asked for. All zero asks for nothing. */
struct filter {
    bool has_only;
    unsigned only;
    unsigned include;
    unsigned exclude;
};

/* The bit of an event's kind. */
unsigned filter_bit(const char *kind);

/* The name of bit number `index`; NULL after the last that has one. */
const char *filter_name(unsigned index);

/* Adds comma-separated kinds to a set. */
int filter_parse(const char *text, unsigned *kinds, struct error *error);

/* Adds comma-separated kinds to the part called "only", "include" or "exclude". */
int filter_add(struct filter *filter, const char *part, const char *text, struct error *error);

bool filter_is_empty(const struct filter *filter);

/* The kinds that pass: `only` or else the default, plus `include`, less `exclude`. */
unsigned filter_resolve(const struct filter *filter, unsigned default_kinds);

#endif
