/* The filter: which events a sink gets, by their kind and by expressions. */
#ifndef TW_FILTER_H
#define TW_FILTER_H

#include "select/selection.h"
#include "support/error.h"

#include <stdbool.h>

enum {
    KIND_INFO = 1 << 0,
    KIND_WARNING = 1 << 1,
    KIND_ERROR = 1 << 2,
    KIND_NEW_CHILD = 1 << 3,
    KIND_EXEC = 1 << 4,
    KIND_TRACEE_SPAWN = 1 << 5,
    KIND_TRACEE_EXIT = 1 << 6,
    KIND_WAITING = 1 << 7,
    KIND_STDOUT = 1 << 8,
    KIND_NETWORK = 1 << 9,
    KIND_STDERR = 1 << 10,
    KIND_FILE = 1 << 11,
    KIND_TRACE_EVENT = 1 << 12,
    KIND_OTHER = 1 << 13, /* any that has no name here, such as a third party's */
    KIND_ALL = (1 << 14) - 1,
    /* Those that have `by`. */
    KIND_TOUCHES = KIND_FILE | KIND_NETWORK | KIND_STDERR | KIND_STDOUT | KIND_WAITING,
    KIND_DEFAULT = KIND_WARNING | KIND_ERROR | KIND_EXEC | KIND_TRACEE_EXIT | KIND_TOUCHES |
                   KIND_TRACE_EVENT | KIND_OTHER,
};

#define MAX_OTHER_KINDS 256

/* A kind that has no bit of its own. */
struct other_kind {
    char *name;
    struct place place;
    bool is_known; /* a plugin declares it, or an event has had it */
};

struct kind_set {
    unsigned bits;
    TW_ARRAY(struct other_kind) others;
};

/* What the user asked for. All zeros asks for nothing. */
struct filter {
    bool has_only;
    struct kind_set only;
    struct kind_set include;
    struct kind_set exclude;
    struct selection selection;
};

/* The bit of an event's kind. */
unsigned filter_bit(const char *kind);

/* The name of bit number `index`; NULL after the last that has one. */
const char *filter_name(unsigned index);

/* Adds comma-separated kinds. Any name is taken, as the plugins that declare it may come later. */
int kind_set_add(struct kind_set *set, const char *text, struct error *error);
bool kind_set_has_other(const struct kind_set *set, const char *kind);
void kind_set_finish(struct kind_set *set);

/* Adds kinds to "only", "include" or "exclude", or an expression to "where" or "under". */
int filter_add(struct filter *filter, const char *part, const char *text, struct error *error);
void filter_finish(struct filter *filter);

bool filter_is_empty(const struct filter *filter);

/* The other kind with that number among all three sets; NULL after the last. */
struct other_kind *filter_other_kind(const struct filter *filter, uint32_t index);

/* The kinds that pass: `only` or else the default, plus `include`, less `exclude`. */
unsigned filter_resolve(const struct filter *filter, unsigned default_kinds);

/* The same for one kind whose bit is KIND_OTHER. */
bool filter_passes_other(const struct filter *filter, const struct kind_set *defaults,
                         const char *kind);

/* Whether filter_apply has to be given every message. It returns 0 or -ENOMEM. */
bool filter_needs_messages(const struct filter *filter);
int filter_apply(struct filter *filter, const struct tw_message *message, unsigned kind);

/* Appends a sentence, and a NUL, for each kind and path that the messages never had. */
void filter_explain(const struct filter *filter, struct tw_buffer *sentences);

#endif
