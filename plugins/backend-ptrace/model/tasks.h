/* The traced processes and their threads. */
#ifndef PTRACE_TASKS_H
#define PTRACE_TASKS_H

#include "model/lane.h"
#include "sys/anchor.h"
#include "sys/calls.h"
#include "sys/look_up.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

#include <stdbool.h>
#include <sys/types.h>

/* An exec between its start and its result. */
struct pending_exec {
    struct tw_message *passed;  /* the call and its arguments; NULL if no exec is under way */
    struct tw_message *context; /* the cwd, descriptors and so on */
    bool overlapped;            /* the context was read while the kernel did the exec */
};

/* What a failed exec leaves for one that follows it at once. */
struct exec_search {
    const struct tw_message *context; /* NULL unless the thread's last call was such a failure */
    int64_t read_at;
};

/* A call of touch_calls between its start and its result. */
struct pending_touch {
    struct call call;
    int64_t time_ns;
    int flags;
    bool changes_names; /* it may make or remove a name */
    const char *root;   /* as in struct view */
    struct path_argument path, to;
    char root_text[PATH_MAX];
};

/* Whether a thread may open just what the tracer may. */
enum permissions { PERMISSIONS_UNKNOWN, PERMISSIONS_SAME, PERMISSIONS_DIFFER };

/* What a move to another lane has changed in a thread. */
struct transfer {
    enum { TRANSFER_NONE, TRANSFER_PARKED, TRANSFER_MASKED } stage;
    uint64_t mask;
    struct user_regs_struct registers;
};

struct thread {
    pid_t tid;
    struct process *process;
    struct thread *next, *previous;
    struct pending_exec exec;
    struct exec_search search;
    struct pending_touch *touch; /* NULL unless the thread is to stop when that call returns */
    uint64_t predicted_name; /* a hash, if its last stop was at a call whose result was foreseen */
    enum permissions permissions;
    bool stdout_is_stderr;    /* it has copied descriptor 2 to 1, as a shell does for `echo >&2` */
    bool exiting;             /* past its exit stop, so it never stops again */
    bool listening;           /* stopped by job control */
    bool stops_at_every_call; /* a seccomp listener could hide its calls from the filter */
    bool entry_seen;          /* its present call began with a stop that came before any filter */
    bool resume_due;          /* another lane wants it resumed */
    unsigned waits;           /* how many of its stops were not served at once */
    struct transfer transfer;

    bool cloning_tracer; /* in the clone that makes a sanitizer's leak checker */
    bool clone_shares_memory;
    uint64_t changed_flags_at; /* where CLONE_UNTRACED was taken out of a clone3; 0 if nowhere */
};

enum departure {
    STAYING,
    DEPART_RUNNING,
    DEPART_STOPPED, /* for a debugger */
    DEPART_ASIDE,   /* until its leak checker is done */
};

/* What a process's exit stop showed. */
struct usage {
    bool has_cpu, has_memory;
    int64_t user_ns, system_ns, max_rss_kb;
};

struct process {
    pid_t pid;
    pid_t ppid;      /* at its start */
    uint64_t serial; /* greater in a later process */
    struct lane *lane;
    struct thread *threads;
    bool has_own_filter; /* a seccomp filter besides the tracer's may judge its calls */
    bool isolated;       /* its root, mounts, sandbox or user may differ from the tracer's */
    bool has_forked;
    bool leader_exited;
    bool job_stopped;
    int signal_for_children; /* a terminate request's, in case it crossed a fork */
    struct usage usage;

    enum departure departure;
    bool detach_due; /* another lane has decided on that */
    bool partly_detached;
    uint64_t detach_request; /* 0 if no sink asked */
    struct anchor anchor;    /* lets SIGTSTP stop it for the debugger */
    bool for_hook;           /* it departs to the on-hit command */

    pid_t checker;      /* its leak checker, which waits until all its threads are detached */
    pid_t checks;       /* the process whose leak checker this is */
    bool checker_waits; /* this leak checker is being kept at a stop */
};

/* All zeros is empty. */
struct tasks {
    struct tw_idmap threads;
    struct tw_idmap processes;
    uint64_t last_serial;
    unsigned name_changes;  /* how many pending touches have `changes_names` */
    uint64_t names_changed; /* how many such touches are over */
};

void tasks_finish(struct tasks *tasks);

struct thread *tasks_thread(const struct tasks *tasks, pid_t tid);
struct process *tasks_process(const struct tasks *tasks, pid_t pid);

/* These step through the threads and the processes, as tw_idmap_next does. */
struct thread *tasks_next_thread(const struct tasks *tasks, size_t *cursor);
struct process *tasks_next_process(const struct tasks *tasks, size_t *cursor);

/* Both return the new thread, or NULL without memory. */
struct thread *tasks_add_process(struct tasks *tasks, struct lane *lane, pid_t pid);
struct thread *tasks_add_thread(struct tasks *tasks, struct process *process, pid_t tid);

void thread_note_exiting(struct thread *thread);
void tasks_remove_thread(struct tasks *tasks, struct thread *thread);
void tasks_remove_process(struct tasks *tasks, struct process *process);

/* Gives a thread its process's pid, which no other may have. Returns 0 or -ENOMEM. */
int tasks_make_leader(struct tasks *tasks, struct thread *thread);

/* Room for a pending touch, which stays the lane's until a thread takes it. NULL without memory. */
struct pending_touch *tasks_spare_touch(struct lane *lane);
void tasks_keep_touch(struct tasks *tasks, struct thread *thread);

/* Frees the thread's pending touch, if it has one. */
void tasks_drop_touch(struct tasks *tasks, struct thread *thread);

void pending_exec_finish(struct pending_exec *exec);
void exec_search_finish(struct exec_search *search);

#endif
