/*
 * The kernel discards SIGTSTP in an orphaned process group: one in which no member has a parent in
 * another group of the same session. An anchor is a process that joins a group for a moment to be
 * such a member.
 */
#ifndef PTRACE_ANCHOR_H
#define PTRACE_ANCHOR_H

#include <sys/types.h>

/* All zeros is none. */
struct anchor {
    pid_t parent;
    int socket;
};

/* Anchors the group of that process. It does nothing for a group in another session. */
void anchor_init(struct anchor *anchor, pid_t member);
void anchor_finish(struct anchor *anchor);

#endif
