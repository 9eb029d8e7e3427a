/* The programs for forks, execs and exits. hooks.c loads those that suit the running kernel. */
#include "execs.h"
#include "processes.h"

/* The kernel keeps its tracing helpers for programs under a licence that suits the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* Never attached: tracewire runs it once, in its own context. */
SEC("raw_tp")
int adopt_view(void *context)
{
    scope_adopt_view();
    return 0;
}

/* The scheduler's tracepoints cost other syscalls nothing, and see every ABI. */

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
    process_forked((struct task_struct *)context->args[1]);
    return 0;
}

SEC("raw_tp/sched_wakeup_new")
int on_first_wakeup(struct bpf_raw_tracepoint_args *context)
{
    scheduler_clock_calibrate((struct task_struct *)context->args[0]);
    return 0;
}

SEC("raw_tp/sched_process_exit")
int on_exit(void *context)
{
    call_forget();
    thread_exited();
    return 0;
}

SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args *context)
{
    int pid = scope_current_pid();

    if (pid) {
        mounts_update(pid, SLOT_SUCCESS);
        exec_report_success((struct linux_binprm *)context->args[2], pid);
    }
    call_forget();
    return 0;
}

/* From Linux 6.10: the arguments have been copied, and the caller's memory is still there. */
SEC("raw_tp/sched_prepare_exec")
int on_prepare(struct bpf_raw_tracepoint_args *context)
{
    struct linux_binprm *binprm = (struct linux_binprm *)context->args[1];

    if (scope_current_pid())
        call_save(binprm_is_interpreted(binprm) ? CALL_MAYBE_SCRIPT : CALL_BINARY,
                  KERNEL_READ(binprm, envc));
    return 0;
}

/* Before 6.10, for calls that no syscall hook saw: the last sight of the registers and old name. */
SEC("raw_tp/task_rename")
int on_rename(void *context)
{
    struct task_struct *task = task_current();

    if (BPF_CORE_READ_BITFIELD_PROBED(task, in_execve) && !call_find() && scope_current_pid())
        call_save(CALL_NO_MEMORY, -1);
    return 0;
}

/* Before 6.16: the last sight of an ending process's memory. */
SEC("kprobe/taskstats_exit")
int on_exit_early(void *context)
{
    process_save_peak();
    return 0;
}

/* Syscall hooks, in three families. Those on entry are needed only before 6.10. */

static __always_inline int syscall_entered(void)
{
    struct syscall syscall = {0};

    if (scope_current_pid() && syscall_read(&syscall) != SYSCALL_OTHER &&
        !syscall_only_checks(&syscall))
        call_save(CALL_MAYBE_SCRIPT, -1);
    return 0;
}

#define TRAMPOLINE_HOOKS(name, slot)                                                               \
    SEC("fentry")                                                                                  \
    int fentry_##name(void *context)                                                               \
    {                                                                                              \
        return syscall_entered();                                                                  \
    }                                                                                              \
    SEC("fexit")                                                                                   \
    int fexit_##name(__u64 *context)                                                               \
    {                                                                                              \
        exec_report_result(context[1], slot);                                                      \
        return 0;                                                                                  \
    }

TRAMPOLINE_HOOKS(execve, 1)
TRAMPOLINE_HOOKS(execveat, 2)
TRAMPOLINE_HOOKS(execve32, 3)
TRAMPOLINE_HOOKS(execveat32, 4)

/*
 * Each serves both execve and execveat. They return 1 because 0 would hide the event from other
 * users of the tracepoint, such as perf.
 */
SEC("tracepoint")
int event_enter(void *context)
{
    syscall_entered();
    return 1;
}

SEC("tracepoint")
int event_exit(void *context)
{
    exec_report_result(syscall_result(registers_current()), 1);
    return 1;
}

SEC("raw_tp/sys_enter")
int raw_enter(struct bpf_raw_tracepoint_args *context)
{
    int number = context->args[1];

    if (syscall_may_be_exec(number) && syscall_kind(number, syscall_is_compat()) != SYSCALL_OTHER)
        syscall_entered();
    return 0;
}

SEC("raw_tp/sys_exit")
int raw_exit(struct bpf_raw_tracepoint_args *context)
{
    exec_report_result(context->args[1], 1);
    return 0;
}
