/*
 * Judges whether a child's failure made its parent fail. A trace does not show why a program gave
 * up, but it shows what the program did next and, with --stderr, what it said.
 */
#ifndef ANSWERS_BLAME_H
#define ANSWERS_BLAME_H

#include "answers/failure/evidence.h"

enum blame {
    BLAME_NONE,
    BLAME_UNLIKELY, /* the parent gave a reason of its own, so it is the likelier culprit */
    BLAME_POSSIBLE,
    BLAME_LIKELY,
    BLAME_SAME_STATUS,
};

/* A process that failed, as the program that it ended as. */
struct parent {
    const struct tw_exec_tree *tree;
    const struct tw_exec_process *process;
    const char *message; /* what it said went wrong; NULL if that is unknown */
    bool is_shell, is_make, is_builder, keeps_going;
    bool configures; /* it tries the compiler out, and reports what matters itself */
    bool only_wraps; /* it runs one command, and helps it along */
    bool is_script;  /* it may run anything and fail for any reason */
};

struct parent blame_describe_parent(const struct tw_exec_tree *tree,
                                    const struct tw_evidence *evidence, uint32_t process);

/* One of its children that failed. */
struct child {
    const struct tw_exec_process *process;
    const char *message;     /* its own, or that of a failed program below it; "" if none */
    uint32_t later;          /* how many children the parent started after this one ended */
    uint32_t later_programs; /* how many of those ran more than a small tool such as rm */
    bool is_small_tool;      /* it ran nothing more */
    bool overlapped;         /* another was running at that time */
};

enum blame blame_child(const struct parent *parent, const struct child *child);

/* Whether it was ended by a signal that comes from outside, as on a timeout or Ctrl-C. */
bool blame_was_stopped(const struct tw_exec_process *process);

/* Whether an exec is one of the trials of Autoconf, CMake or Meson, which are meant to fail. */
bool blame_is_probe(const struct tw_exec_tree *tree, uint32_t node);

/* Whether it is a program that makes such trials, and reports what matters itself. */
bool blame_configures(const struct tw_exec_tree *tree, uint32_t node);

#endif
