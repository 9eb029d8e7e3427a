/*
 * The backend's state. One lock guards all of it. A lane holds that except while it waits, and for
 * the system calls that it makes for every open.
 */
#ifndef PTRACE_STATE_H
#define PTRACE_STATE_H

#include "model/breakpoints.h"
#include "model/tasks.h"
#include "procfs.h"
#include "sys/calls.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/clock.h>

enum seccomp_choice { SECCOMP_AUTO, SECCOMP_ON, SECCOMP_OFF };

struct settings {
    enum seccomp_choice seccomp;
    const char *on_hit;    /* NULL for none */
    size_t response_limit; /* 0 if response files are not captured */
    unsigned collected;    /* TW_COLLECTED_* */
    bool honours_setuid;   /* the kernel lets this tracer's tracees gain privileges */
    bool reads_everything; /* it can look into a process that is not dumpable */
};

/* The fields that cost something, and whether a sink reads them. */
struct wanted {
    bool new_child, env, exe, cwd, cgroup, cred, fds, interpreters, login, usage;
};

/* The command's own process. */
struct root {
    pid_t pid;
    bool ended;
    int64_t name_survivors_at;
};

/* A few processes by name, for a notice. */
struct name_list {
    size_t count;
    char text[512];
};

struct tracer {
    struct tw_host *host;
    struct settings settings;
    struct wanted wanted;
    struct tw_builder *builder;
    struct touches *touches;
    struct procfs procfs;
    struct calls calls;
    struct tasks tasks;
    struct root root;
    struct breakpoints breakpoints;
    TW_ARRAY(struct thread *) held; /* threads at a breakpoint, oldest first */
    struct handoff *handoffs;       /* processes left stopped for a debugger */
    struct name_list left_filtered;

    pthread_mutex_t lock;
    struct lane *lane;    /* the one that holds the lock */
    struct lane *lanes;   /* the first, and then the others */
    unsigned spare_lanes; /* how many more there may be */
    bool lanes_must_end;

    bool filtered;       /* the tracees are under the seccomp filter */
    bool had_controller; /* a sink answered hits when the trace began */
    bool stopping;       /* every process is being detached */
    bool warned_of_nesting;
    bool traces_fuse_server;  /* a look-up could wait for a process that waits for the tracer */
    uint64_t own_permissions; /* a hash; 0 until it is needed */
    int error;
    int64_t now;      /* when the present stop was seen */
    int64_t tick_at;  /* when the timed work is next due */
    int64_t flush_at; /* when what was sent must reach the sinks */
    int64_t give_up_at;
};

/*
 * Without the lock, a lane may use its own buffers and the ids of its own tasks, which no other
 * lane frees. Unlocking returns the lane.
 */
void tracer_lock(struct tracer *tracer, struct lane *lane);
struct lane *tracer_unlock(struct tracer *tracer);

/* Sleeps without the lock, until a signal at most. */
void tracer_sleep(struct tracer *tracer, int64_t duration);

/* Has every *_tick function called at that time, if not earlier. A tick forgets the request. */
void tracer_tick_by(struct tracer *tracer, int64_t time);

/* One of the thread's files in /proc, as task_files_get gives it. */
int tracer_file(struct tracer *tracer, const struct thread *thread, enum task_file file);

/* Whether the thread's calls are taken up at their entry, without the help of the filter. */
bool tracer_sees_every_call(const struct tracer *tracer, const struct thread *thread);

/* Ends the trace in good order, with an error. */
void tracer_out_of_memory(struct tracer *tracer);

#endif
