#include "events/exits.h"

#include "command_events.h"
#include "control/detach.h"
#include "control/step_aside.h"
#include "emit/answers.h"
#include "emit/notices.h"
#include "emit/send.h"
#include "events/exec_call.h"
#include "events/forks.h"
#include "fast/logs.h"
#include "model/held.h"
#include "sys/arch.h"
#include "touch/sockets.h"
#include "touch/touch_call.h"

#include <tracewire/sdk/base/clock.h>

#include <time.h>

#define UNSEEN         "its exit was not seen in time"
#define STATUS_UNKNOWN (-1)

/* The kernel's three CPU clocks of a process, of which clock_getcpuclockid offers only the last. */
enum cpu_clock { SAMPLED_TOTAL, SAMPLED_USER, EXACT_TOTAL };

static bool read_cpu_clock(pid_t pid, enum cpu_clock clock, int64_t *ns)
{
    struct timespec time;
    if (clock_gettime((clockid_t)(~(unsigned)pid << 3 | clock), &time) < 0)
        return false;
    *ns = tw_clock_from_timespec(time);
    return true;
}

/* As getrusage does, this splits the exact total in the proportion that the timer sampled. */
static void sample_cpu(struct usage *usage, pid_t pid)
{
    int64_t user, sampled, total;
    if (!read_cpu_clock(pid, SAMPLED_USER, &user) ||
        !read_cpu_clock(pid, SAMPLED_TOTAL, &sampled) || !read_cpu_clock(pid, EXACT_TOTAL, &total))
        return;
    usage->user_ns =
        user < sampled ? (int64_t)((double)total * (double)user / (double)sampled) : total;
    usage->system_ns = total - usage->user_ns;
    usage->has_cpu = true;
}

/*
 * wait4's figures are not the process's own: its CPU time includes reaped children, and its peak
 * memory includes the parent's before the exec.
 */
static void sample_usage(struct tracer *tracer, const struct thread *thread)
{
    struct process *process = thread->process;
    if (process->has_forked)
        sample_cpu(&process->usage, process->pid);
    if (procfs_read_file(&tracer->procfs, tracer_file(tracer, thread, TASK_STATUS)) >= 0 &&
        procfs_number(&tracer->procfs, "VmHWM", 10, &process->usage.max_rss_kb))
        process->usage.has_memory = true;
}

static void end_leak_check(struct tracer *tracer, struct process *checker)
{
    struct process *lost = checker->checks ? aside_end(tracer, checker) : NULL;
    if (!lost)
        return;
    notice_process(tracer, lost->pid, HIDDEN_BY_DETACH,
                   " could not be traced again after its leak check");
    exits_process_gone(tracer, lost, STATUS_UNKNOWN, NULL);
}

void exits_stop(struct tracer *tracer, struct thread *thread)
{
    struct process *process = thread->process;
    thread->exiting = true;
    held_forget(tracer, thread);
    exec_abandon(tracer, thread);
    touch_thread_ends(tracer, thread, true);
    sockets_report_connected(tracer, process);
    if (!arch_called_exit(thread->tid))
        forks_recover(tracer, thread);
    if (thread->tid == process->pid)
        process->leader_exited = true;
    if (process->leader_exited && tracer->wanted.usage)
        sample_usage(tracer, thread);
    end_leak_check(tracer, process);
    thread_resume(tracer, thread, 0);
    detach_progress(tracer, process);
}

void exits_thread_gone(struct tracer *tracer, struct thread *thread)
{
    held_forget(tracer, thread);
    exec_abandon(tracer, thread);
    touch_thread_ends(tracer, thread, false);
    tasks_remove_thread(&tracer->tasks, thread);
}

static int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * TW_SECOND + time.tv_usec * TW_MICROSECOND;
}

static void build_figure(struct tw_builder *builder, const char *key, bool known, int64_t value)
{
    if (known)
        tw_build_int(builder, key, value);
    else
        tw_build_error(builder, key, UNSEEN);
}

static void build_usage(struct tw_builder *builder, const struct process *process,
                        const struct rusage *waited)
{
    struct usage usage = process->usage;
    if (waited && !process->has_forked) {
        usage.has_cpu = true;
        usage.user_ns = timeval_ns(waited->ru_utime);
        usage.system_ns = timeval_ns(waited->ru_stime);
    }
    tw_build_map(builder, TW_FIELD_USAGE);
    build_figure(builder, TW_FIELD_USER_NS, usage.has_cpu, usage.user_ns);
    build_figure(builder, TW_FIELD_SYSTEM_NS, usage.has_cpu, usage.system_ns);
    build_figure(builder, TW_FIELD_MAX_RSS_KB, usage.has_memory, usage.max_rss_kb);
    tw_build_int(builder, TW_FIELD_STOPS, usage.stops);
    tw_build_close(builder);
}

void exits_process_gone(struct tracer *tracer, struct process *process, int status,
                        const struct rusage *usage)
{
    while (process->threads)
        exits_thread_gone(tracer, process->threads);
    end_leak_check(tracer, process);
    detach_release_checker(tracer, process);
    answer_detach_failed(tracer, process->pid, process->detach_request);

    logs_process_gone(tracer, process);
    touches_exit(tracer->touches, process->pid, tracer->now);
    tracer_begin(tracer, TW_CLASS_STATE, TW_STATE_EXIT, process->pid);
    if (status != STATUS_UNKNOWN)
        backend_build_wait_status(tracer->builder, status);
    if (status != STATUS_UNKNOWN && tracer->wanted.usage)
        build_usage(tracer->builder, process, usage);
    tracer_send(tracer);

    if (usage && process->pid == tracer->root.pid && !tracer->root.ended)
        tracer_root_ended(tracer, status);
    if (process->for_hook || !usage)
        tracer_tick_by(tracer, tracer->now);
    tasks_remove_process(&tracer->tasks, process);
}
