/* The set of breakpoints, and which of them an exec matches. */
#ifndef PTRACE_BREAKPOINTS_H
#define PTRACE_BREAKPOINTS_H

#include <tracewire/message.h>
#include <tracewire/select.h>

#include <stdbool.h>

enum breakpoint_stop { BREAK_SYSENTER, BREAK_SYSEXIT };
enum breakpoint_test { TEST_IN_FILENAME, TEST_EXACT_FILENAME, TEST_ARGV_REGEX };

struct breakpoint {
    struct breakpoint *next;
    int64_t number;
    bool enabled;
    enum breakpoint_stop stop;
    enum breakpoint_test test;
    const char *pattern;      /* within spec */
    struct tw_pattern *regex; /* for TEST_ARGV_REGEX */
    char spec[];
};

/* All zeros is an empty set. */
struct breakpoints {
    struct breakpoint *first; /* in order of number */
    int64_t last_number;
};

#define BREAKPOINT_ERROR_SIZE 256

void breakpoints_finish(struct breakpoints *set);

/*
 * Adds an enabled breakpoint or, unless `number` is 0, puts it in the place of that one, which must
 * exist. NULL, with the cause in `error` and the set as it was, if `spec` is no good.
 */
struct breakpoint *breakpoints_set(struct breakpoints *set, int64_t number, const char *spec,
                                   char error[BREAKPOINT_ERROR_SIZE]);

struct breakpoint *breakpoints_find(struct breakpoints *set, int64_t number);

/* Returns 0, or -ENOENT if none has that number. */
int breakpoints_remove(struct breakpoints *set, int64_t number);

/* The first enabled one for that stop that matches the message's filename or argv; NULL if none. */
const struct breakpoint *breakpoints_match(const struct breakpoints *set, enum breakpoint_stop stop,
                                           const struct tw_message *exec);

const char *breakpoint_stop_name(enum breakpoint_stop stop);

#endif
