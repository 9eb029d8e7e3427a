/*
 * Judges whether a child's failure made its parent fail. A trace does not show why a program gave
 * up, but it shows what the program did next and, with --stderr, what it said.
 */
#ifndef WHY_BLAME_H
#define WHY_BLAME_H

#include "messages.h"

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
    const struct messages *messages;
    const struct tw_exec_process *process;
    const char *message; /* NULL if that is unknown */
    bool is_shell, is_make, is_builder, keeps_going;
    bool configures; /* it tries the compiler out, and reports what matters itself */
    bool is_script;  /* it may run anything and fail for any reason */
};

struct parent blame_describe_parent(const struct tw_exec_tree *tree,
                                    const struct messages *messages, uint32_t process);

/*
 * `later` is how many children the parent started after this one ended, and `overlapped` whether
 * another was running at that time.
 */
enum blame blame_child(const struct parent *parent, const struct tw_exec_process *child,
                       uint32_t later, bool overlapped);

/* Whether it was ended by a signal that comes from outside, as on a timeout or Ctrl-C. */
bool blame_was_stopped(const struct tw_exec_process *process);

/* Whether an exec is one of the trials of Autoconf, CMake or Meson, which are meant to fail. */
bool blame_is_probe(const struct tw_exec_tree *tree, uint32_t node);

#endif
