/* Names the numbers of the events sys_enter and sys_exit, for the machine that the trace is from.
 */
#ifndef FTRACE_SYSCALL_SYSCALLS_H
#define FTRACE_SYSCALL_SYSCALLS_H

#include "format/format_set.h"
#include "syscall/abi.h"

#include <tracewire/sdk/base/intern.h>

#define OPTION_ARCH "arch"

#define RECENT_CALLS 512

/* One record of raw_syscalls. */
struct syscall {
    int32_t pid;
    int64_t number;
    bool is_exit;
    int64_t result;
};

/* Starts zeroed. */
struct syscalls {
    abi_set possible;
    bool is_stated; /* by the user, the file or the kernel, so records need not show it */
    bool left_unnamed;
    struct tw_idmap by_number;
    struct tw_intern names;
    struct call_facts *recent[RECENT_CALLS]; /* by number, modulo their count */
    struct tw_idmap tasks; /* by pid: those in an exec, and those that run a 32-bit program */
};

/* Takes the machine as `uname -m` names it, unless one has been stated or that one is not known. */
void syscalls_state_machine(struct syscalls *syscalls, struct span machine);
void syscalls_state_this_machine(struct syscalls *syscalls);

/* Call it once the formats are loaded. The trace is from one of `possible`. */
void syscalls_init(struct syscalls *syscalls, struct tw_host *host,
                   const struct format_set *formats, abi_set possible);
void syscalls_finish(struct syscalls *syscalls);

/* Whether more records could still narrow the choice of a table. */
bool syscalls_undecided(const struct syscalls *syscalls);

/* Takes a call's result as evidence. A reader that can look ahead does so before the first event.
 */
void syscalls_learn(struct syscalls *syscalls, const struct syscall *call);

/* Call these for every record in order, even one that is not sent. They return 0 or -ENOMEM. */
int syscalls_follow(struct syscalls *syscalls, const struct syscall *call);
int syscalls_follow_fork(struct syscalls *syscalls, int32_t parent, int32_t child);

/* The name of the call that was just followed. It lasts until finish, and is absent if it is not
 * certain. */
struct span syscalls_name(struct syscalls *syscalls, const struct syscall *call);

#endif
