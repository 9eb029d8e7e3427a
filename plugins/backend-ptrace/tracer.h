/* The backend's state, and what its files offer each other. All of it runs in one thread. */
#ifndef PTRACE_TRACER_H
#define PTRACE_TRACER_H

#include "arch.h"
#include "breakpoints.h"
#include "procfs.h"
#include "tasks.h"

#include <sys/resource.h>
#include <tracewire/plugin.h>

#define MILLISECONDS INT64_C(1000000)
#define NEVER        INT64_MAX

enum seccomp_choice { SECCOMP_AUTO, SECCOMP_ON, SECCOMP_OFF };

struct settings {
    enum seccomp_choice seccomp;
    const char *on_hit;    /* NULL for none */
    size_t response_limit; /* 0 if response files are not captured */
    bool honours_setuid;   /* the kernel lets this tracer's tracees gain privileges */
    bool reads_everything; /* it can look into a process that is not dumpable */
};

/* The fields that cost something, and whether a sink reads them. */
struct wanted {
    bool new_child, env, exe, cwd, cgroup, cred, fds, interpreters, usage;
};

/* The command's own process. */
struct root {
    pid_t pid;
    bool ended;
    int64_t name_survivors_at;
};

/* A few processes by name, for a notice. */
struct roll {
    size_t count;
    char text[512];
};

struct tracer {
    struct tw_host *host;
    struct settings settings;
    struct wanted wanted;
    struct tw_builder *builder;
    struct memory *memory;
    struct procfs procfs;
    struct tasks tasks;
    struct root root;
    struct breakpoints breakpoints;
    struct stray *strays;     /* tasks seen before the fork that made them */
    struct hit *hits;         /* threads held at a breakpoint, oldest first */
    struct handoff *handoffs; /* processes left stopped for a debugger */
    struct roll left_filtered;

    bool filtered;       /* the tracees are under the seccomp filter */
    bool had_controller; /* a sink answered hits when the trace began */
    bool stopping;       /* every process is being detached */
    bool warned_of_nesting;
    int error;
    int64_t now;      /* when the present stop was seen */
    int64_t tick_at;  /* when the timed work is next due */
    int64_t flush_at; /* when what was sent must reach the sinks */
    int64_t give_up_at;
};

/* tracer.c: the loop */

int tracer_run(struct tracer *tracer);
/* Has every *_tick function called at that time, if not earlier. A tick forgets the request. */
void tracer_tick_by(struct tracer *tracer, int64_t time);
/* Starts a message about a process, timed now; finishes and sends it. */
void tracer_begin(struct tracer *tracer, int message_class, const char *kind, pid_t pid);
void tracer_send(struct tracer *tracer);
/* One of the thread's files in /proc, as task_files_get gives it. */
int tracer_file(struct tracer *tracer, const struct thread *thread, enum task_file file);
/* Ends the trace in good order, with an error. */
void tracer_out_of_memory(struct tracer *tracer);
/* The command's own process ended; job control stopped it by that signal, or continued it (0). */
void tracer_root_ended(struct tracer *tracer, int status);
void tracer_root_stopped(struct tracer *tracer, int signal_number);

/* attach.c */

/* Seizes a thread. Returns 0 or a negative errno. */
int attach_thread(const struct tracer *tracer, pid_t tid);
/* Seizes the parked command, or says why it cannot. */
int attach_root(struct tracer *tracer);

/* stops.c */

/* Acts on what wait reported. */
void stop_dispatch(struct tracer *tracer, pid_t tid, int status, const struct rusage *usage);
/* Lets a stopped thread go on. If its process is departing, both may be freed. */
void thread_resume(struct tracer *tracer, struct thread *thread, int signal_number);

/* exec_call.c: the first two resume the thread or hold it at a breakpoint */

void exec_enter(struct tracer *tracer, struct thread *thread, const struct call *call);
void exec_return(struct tracer *tracer, struct thread *thread, int result);
/* Reports the exec, if any, of a thread that was killed before it returned. */
void exec_abandon(struct tracer *tracer, struct thread *thread);

/* forks.c */

/* A fork, vfork or clone event. Resumes the thread. */
void forks_event(struct tracer *tracer, struct thread *parent, int event);
/* Keeps the report of an unknown task until its creator's event says whose it is. */
void forks_keep_stray(struct tracer *tracer, pid_t tid, int status, const struct rusage *usage);
/* Takes in a child of a thread that was killed before it could report the fork. */
void forks_recover(struct tracer *tracer, struct thread *parent);
void forks_tick(struct tracer *tracer);
/* Whether a stray is being kept at a stop. */
bool forks_hold_strays(const struct tracer *tracer);
void forks_finish(struct tracer *tracer);

/* exits.c */

/* A thread's exit stop. Resumes it. */
void exits_stop(struct tracer *tracer, struct thread *thread);
void exits_thread_gone(struct tracer *tracer, struct thread *thread);
/* `usage` is wait's. Without it, the process ended out of sight and `status` means nothing. */
void exits_process_gone(struct tracer *tracer, struct process *process, int status,
                        const struct rusage *usage);

/* detach.c: each may free the process */

/* Detaches each thread at its next stop, and then says so. */
void detach_begin(struct tracer *tracer, struct process *process, enum departure departure);
void detach_thread(struct tracer *tracer, struct thread *thread, int signal_number);
/* Completes the departure, if the process has begun one and no thread is left to detach. */
void detach_progress(struct tracer *tracer, struct process *process);
void detach_everything(struct tracer *tracer);

/* step_aside.c: a sanitizer's leak checker must be the tracer of the process that it checks */

/* A clone at its start. */
void aside_watch_clone(struct thread *thread, const struct call *call);
void aside_begin(struct tracer *tracer, struct process *process, struct process *checker);
/* Whether the checker, which is at a stop, is to be kept there for now. */
bool aside_holds_checker(struct tracer *tracer, struct process *checker);
/* The process is detached, or dead. */
void aside_release_checker(struct tracer *tracer, struct process *process);
/* The checker is ending. */
void aside_end(struct tracer *tracer, struct process *checker);

/* hits.c */

void hits_hold(struct tracer *tracer, struct thread *thread, const struct breakpoint *breakpoint,
               const struct tw_message *exec);
/* One of the process's held threads, which the caller must now resume; NULL if there is none. */
struct thread *hits_take(struct tracer *tracer, const struct process *process);
/* Resumes its held threads and says so, in answer to `request` unless that is 0. False if none. */
bool hits_resume(struct tracer *tracer, pid_t pid, uint64_t request);
void hits_forget(struct tracer *tracer, const struct thread *thread);
void hits_tick(struct tracer *tracer);
void hits_finish(struct tracer *tracer);

/* handoff.c */

/* For the first thread to be detached. */
void handoff_prepare(struct thread *thread);
/* Watches over a process that was just detached with a SIGSTOP on its way. */
void handoff_begin(struct tracer *tracer, const struct process *process);
/* Whether `pid`, which ended, was an on-hit command. */
bool handoff_hook_ended(struct tracer *tracer, pid_t pid, int status);
/* Whether an on-hit command is running or about to. */
bool handoff_hook_busy(const struct tracer *tracer);
/* Signals that one, or all for 0. Returns how many there were. */
size_t handoff_signal(struct tracer *tracer, pid_t pid, int signal_number);
/* Whether the status file just read shows a signal waiting that asks its process to end. */
bool status_has_termination_pending(const struct procfs *procfs);
void handoff_tick(struct tracer *tracer);
void handoff_finish(struct tracer *tracer);

/* requests.c */

void requests_serve(struct tracer *tracer, const struct tw_message *request);
/* Starts a state update, which answers `request` unless that is 0. */
void requests_begin_answer(struct tracer *tracer, const char *kind, pid_t pid, uint64_t request);
void requests_send_breakpoint(struct tracer *tracer, const struct breakpoint *breakpoint,
                              uint64_t request);
void requests_send_detached(struct tracer *tracer, pid_t pid, uint64_t request, bool stopped);
/* Says that the process ended before it could be detached, if a sink asked for that. */
void requests_fail_detach(struct tracer *tracer, pid_t pid, uint64_t request);

/* notices.c */

void notice_warn(struct tracer *tracer, pid_t pid, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Warns if the program that the thread just ran did not get the privileges that its file grants. */
void notice_lost_privileges(struct tracer *tracer, const struct thread *thread,
                            const char *filename);
void notice_nested_tracer(struct tracer *tracer, const struct process *process);
void roll_add(struct tracer *tracer, struct roll *roll, pid_t pid);
/* Warns with the names between two texts, unless there are none. */
void roll_warn(struct tracer *tracer, const struct roll *roll, const char *before,
               const char *after);
/* The same for all traced processes. */
void notice_processes(struct tracer *tracer, const char *before, const char *after);

#endif
