/* The traced processes and their threads. */
#ifndef PTRACE_TASKS_H
#define PTRACE_TASKS_H

#include "model/open_log.h"
#include "sys/anchor.h"
#include "sys/calls.h"
#include "sys/look_up.h"
#include "sys/task_files.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/idmap.h>

#include <stdbool.h>
#include <sys/socket.h>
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
    struct pending_touch *next, **link; /* among all that are under way */
    struct thread *thread;
    struct call call;
    enum touch_call_kind kind;
    int64_t time_ns;
    int flags;
    bool changes;       /* it may make, remove or alter a file */
    bool reported;      /* its file events have been sent */
    enum stream stream; /* that it writes to */
    const char *root;   /* as in struct view */
    struct path_argument path, to;
    char root_text[PATH_MAX];
};

/* The calls that a thread makes for the tracer, to give its process a log. */
struct log_setup {
    enum { SETUP_NONE, SETUP_MAP_CODE, SETUP_CREATE, SETUP_MAP_LOG, SETUP_CLOSE } step;
    struct user_regs_struct registers; /* to go on with afterwards */
    struct open_site site;
    uint64_t code;
    int fd;
};

struct thread {
    pid_t tid;
    struct process *process;
    struct thread *next, *previous;
    struct pending_exec exec;
    struct exec_search search;
    struct pending_touch *touch; /* NULL unless the thread is to stop when that call returns */
    bool exiting;                /* past its exit stop, so it never stops again */
    bool listening;              /* stopped by job control */
    bool stops_at_every_call;    /* a seccomp listener could hide its calls from the filter */
    bool entry_seen;      /* its present call began with a stop that came before any filter */
    bool signals_held;    /* the tracer has blocked all its signals for a moment */
    uint64_t signal_mask; /* its own, meanwhile */
    struct log_setup setup;

    bool cloning_tracer; /* in the clone that makes a sanitizer's leak checker */
    bool clone_shares_memory;
    bool clone_unread; /* in a clone3 whose flags could not be read, and no child has come of it */
    uint64_t changed_flags_at; /* where CLONE_UNTRACED was taken out of a clone3; 0 if nowhere */
};

/* A connect that has returned before its outcome was known. */
struct connecting {
    int fd;
    ino_t inode;
    int type;
    size_t length;
    struct sockaddr_storage address;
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
    int64_t user_ns, system_ns, max_rss_kb, stops;
};

struct process {
    pid_t pid;
    struct thread *threads;
    bool has_own_filter;    /* a seccomp filter besides the tracer's may judge its calls */
    bool isolated;          /* its root or namespaces may not be ours, or it shares its memory */
    bool may_get_log;       /* it has run an exec, and nothing has spoken against a log since */
    unsigned stopped_opens; /* that a log could have taken */
    struct open_log *log;   /* NULL unless it has one mapped, which may be its parent's */
    bool has_forked;
    bool leader_exited;
    bool job_stopped;
    int signal_for_children; /* a terminate request's, in case it crossed a fork */
    struct usage usage;
    TW_ARRAY(struct connecting) connecting;

    enum departure departure;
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
    struct open_log *logs;
    struct task_files files;
    struct pending_touch *touches; /* the first of those under way */
    struct pending_touch *spare_touch;
};

void tasks_finish(struct tasks *tasks);

struct thread *tasks_thread(const struct tasks *tasks, pid_t tid);
struct process *tasks_process(const struct tasks *tasks, pid_t pid);

/* These step through the threads and the processes, as tw_idmap_next does. */
struct thread *tasks_next_thread(const struct tasks *tasks, size_t *cursor);
struct process *tasks_next_process(const struct tasks *tasks, size_t *cursor);

/* Both return the new thread, or NULL without memory. */
struct thread *tasks_add_process(struct tasks *tasks, pid_t pid);
struct thread *tasks_add_thread(struct tasks *tasks, struct process *process, pid_t tid);

void tasks_remove_thread(struct tasks *tasks, struct thread *thread);
void tasks_remove_process(struct tasks *tasks, struct process *process);

/* Gives a thread its process's pid, which no other may have. Returns 0 or -ENOMEM. */
int tasks_make_leader(struct tasks *tasks, struct thread *thread);

/* An empty pending touch, which stays spare until a thread takes it. NULL without memory. */
struct pending_touch *tasks_spare_touch(struct tasks *tasks);
void tasks_keep_touch(struct tasks *tasks, struct thread *thread);

/* Frees the thread's pending touch, if it has one. */
void tasks_drop_touch(struct tasks *tasks, struct thread *thread);

void pending_exec_finish(struct pending_exec *exec);
void exec_search_finish(struct exec_search *search);

#endif
