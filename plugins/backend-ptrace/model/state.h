/* The backend's state, which only the thread of the plugin's run uses. */
#ifndef PTRACE_STATE_H
#define PTRACE_STATE_H

#include "model/breakpoints.h"
#include "model/tasks.h"
#include "procfs.h"
#include "sys/calls.h"
#include "sys/hook.h"
#include "sys/waiter.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/clock.h>

enum seccomp_choice { SECCOMP_AUTO, SECCOMP_ON, SECCOMP_OFF };

struct settings {
    enum seccomp_choice seccomp;
    const char *on_hit;    /* NULL for none */
    size_t response_limit; /* 0 if response files are not captured */
    unsigned collected;    /* TW_COLLECTED_* */
    bool fast_opens;       /* a busy process may log its own opens */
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
    struct hook_streams hook_streams;
    struct name_list left_running;
    struct early_stop *early_stops; /* of tasks seen before the fork that made them */
    struct waiter waiter;
    struct memory *memory;
    size_t turn; /* a cursor over the threads, at the next to be asked for a stop */
    unsigned stops_before_turn;

    bool filtered;       /* the tracees are under the seccomp filter */
    bool had_controller; /* a sink answered hits when the trace began */
    bool lingering;      /* the trace has ended, but not all processes under the filter have */
    bool stopping;       /* every process is being detached */
    bool warned_of_nesting;
    bool traces_fuse_server; /* a look-up could wait for a process that waits for the tracer */
    int error;
    int64_t now;      /* when the present stop was seen */
    int64_t tick_at;  /* when the timed work is next due */
    int64_t flush_at; /* when what was sent must reach the sinks */
    int64_t give_up_at;
};

/* Has every *_tick function called at that time, if not earlier. A tick forgets the request. */
void tracer_tick_by(struct tracer *tracer, int64_t time);

/* One of the thread's files in /proc, as task_files_get gives it. */
int tracer_file(struct tracer *tracer, const struct thread *thread, enum task_file file);

/* How the thread sees the file system. `root` is room for its root's path. */
struct view tracer_view(struct tracer *tracer, const struct thread *thread, char root[PATH_MAX]);

/* Gives the thread a moment to run. Returns false instead if it cannot, or the time has come. */
bool tracer_await_progress(struct tracer *tracer, const struct thread *thread, int64_t until);

/* Whether the thread's calls are taken up at their entry, without the help of the filter. */
bool tracer_sees_every_call(const struct tracer *tracer, const struct thread *thread);

/* Whether the process is one thread that the stub can neither harm nor mislead. */
bool process_suits_log(const struct process *process);

/* Ends the trace in good order, with an error. */
void tracer_out_of_memory(struct tracer *tracer);

#endif
