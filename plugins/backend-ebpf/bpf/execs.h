/* Reports an exec: a success from the new program's stack, a failure from the caller's memory. */
#ifndef EBPF_BPF_EXECS_H
#define EBPF_BPF_EXECS_H

#include "calls.h"
#include "mounts.h"

#define SLOT_SUCCESS 0

/* No exec takes over 6 MiB, so this cuts only what failed for its size. */
#define VECTOR_BUDGET (7 << 20)

/* Sends the facts, and all that a success and a failure have in common. */
__noinline int exec_put_process(struct writer *writer, int pid)
{
    struct task_struct *task = task_current();
    struct cred *cred = KERNEL_READ(task, real_cred);
    struct group_info *groups = KERNEL_READ(cred, group_info);
    struct fs_struct *fs = KERNEL_READ(task, fs);
    struct tty_struct *tty = KERNEL_READ(task, signal, tty);
    __u64 gids = (__u64)groups + bpf_core_field_offset(groups->gid);
    struct exec_facts *facts;

    if (!writer)
        return 0;
    pid_update(pid, 0, PID_REPORTED);
    facts = &writer->facts;
    facts->pid = pid;
    facts->ppid = task_pid(KERNEL_READ(task, real_parent));
    facts->shares_root = root_is_own();
    facts->loginuid = -1;
    if (bpf_core_field_exists(task->loginuid))
        facts->loginuid = KERNEL_READ(task, loginuid.val);
    if (tty) {
        facts->tty_major = KERNEL_READ(tty, driver, major);
        facts->tty_minor = KERNEL_READ(tty, driver, minor_start) + KERNEL_READ(tty, index);
    }
    facts->ids[0] = KERNEL_READ(cred, uid.val);
    facts->ids[1] = KERNEL_READ(cred, euid.val);
    facts->ids[2] = KERNEL_READ(cred, suid.val);
    facts->ids[3] = KERNEL_READ(cred, fsuid.val);
    facts->ids[4] = KERNEL_READ(cred, gid.val);
    facts->ids[5] = KERNEL_READ(cred, egid.val);
    facts->ids[6] = KERNEL_READ(cred, sgid.val);
    facts->ids[7] = KERNEL_READ(cred, fsgid.val);
    item_put_struct(writer, ITEM_FACTS, facts);
    item_put_range(writer, ITEM_GROUPS, gids, gids + KERNEL_READ(groups, ngroups) * 4L, false);
    path_put_as(writer, ITEM_CWD, (__u64)fs + bpf_core_field_offset(fs->pwd));
    cgroup_put(writer);
    if (shared.want_files)
        root_put(writer);
    if (shared.want_fds)
        fds_put(writer);
    return 0;
}

static __always_inline bool binprm_is_interpreted(struct linux_binprm *binprm)
{
    return KERNEL_READ(binprm, interp) != KERNEL_READ(binprm, filename);
}

static __always_inline void exec_report_success(struct linux_binprm *binprm, int pid)
{
    struct task_struct *task = task_current();
    struct mm_struct *mm = KERNEL_READ(task, mm);
    struct writer *writer = writer_begin(RECORD_EXEC, SLOT_SUCCESS);
    struct call_facts *call = call_find();

    if (!writer)
        return;
    if (call)
        writer->facts.call = *call;
    else
        writer->facts.call.time_ns = clock_now();
    if (KERNEL_READ(mm, task_size) <= 1ULL << 32)
        shared.saw_32_bit_program = true;
    writer->facts.is_interpreted = binprm_is_interpreted(binprm);
    writer->facts.has_fd_path = KERNEL_READ(binprm, fdpath) != NULL;
    exec_put_process(writer, pid);
    item_put_kernel_string(writer, ITEM_FILENAME, (__u64)KERNEL_READ(binprm, filename));
    if (writer->facts.is_interpreted)
        first_arg_put(writer);
    item_put_range(writer, ITEM_STACK_ARGV, KERNEL_READ(mm, arg_start), KERNEL_READ(mm, arg_end),
                   true);
    item_put_range(writer, ITEM_STACK_ENV, KERNEL_READ(mm, env_start), KERNEL_READ(mm, env_end),
                   true);
    item_put_mark(writer, ITEM_EXE, ITEM_WHOLE);
    file_put_path(writer, KERNEL_READ(mm, exe_file));
    writer_end(writer, LOST_EXECS);
}

struct vector_walk {
    struct writer *writer;
    __u64 address;
    __u64 pointer_size;
};

static long vector_step(__u32 index, struct vector_walk *walk)
{
    struct writer *writer = walk->writer;
    __u64 string;
    long error =
        user_pointer_read(&string, walk->address + index * walk->pointer_size, walk->pointer_size);

    if (!string) {
        item_put_mark(writer, ITEM_END, error ? ITEM_FAULT : ITEM_WHOLE);
        return LOOP_BREAK;
    }
    if (writer->budget <= 0 || writer->failed) {
        item_put_mark(writer, ITEM_END, ITEM_CUT);
        return LOOP_BREAK;
    }
    writer->budget -= sizeof string;
    item_put_user_string(writer, ITEM_STRING, string);
    return LOOP_CONTINUE;
}

__noinline int vector_put(struct writer *writer, __u32 tag, __u64 address, __u32 pointer_size)
{
    struct vector_walk walk = {.address = address, .pointer_size = pointer_size};

    if (!writer)
        return 0;
    item_put_mark(writer, tag, ITEM_WHOLE);
    if (!address)
        return item_put_mark(writer, ITEM_END, ITEM_WHOLE);
    walk.writer = writer;
    writer->budget = VECTOR_BUDGET;
    bpf_loop(LOOP_LIMIT, vector_step, &walk, 0);
    return 0;
}

/* A thread that loses a race to exec is killed, and one that is restarted calls again. */
static __always_inline bool exec_returns_to_caller(int result)
{
    struct task_struct *task = task_current();

    return result != -ERESTARTNOINTR && !(KERNEL_READ(task, pending.signal.sig[0]) & SIGKILL_MASK);
}

/* The old image is gone, but the new stack has the strings, from arg_start up to its top. */
static __always_inline void exec_put_late_failure(struct writer *writer, int pid)
{
    struct task_struct *task = task_current();
    __u64 strings = KERNEL_READ(task, mm, arg_start);

    exec_put_process(writer, pid);
    first_arg_put(writer);
    item_put_range(writer, ITEM_STACK, strings, strings + VECTOR_BUDGET, true);
}

static __always_inline void exec_put_failure(struct writer *writer, int pid,
                                             const struct syscall *syscall)
{
    exec_put_process(writer, pid);
    writer->budget = MAX_ARG_STRLEN;
    item_put_user_string(writer, ITEM_FILENAME, syscall->filename);
    vector_put(writer, ITEM_ARGV, syscall->argv, syscall->pointer_size);
    vector_put(writer, ITEM_ENV, syscall->envp, syscall->pointer_size);
}

/* At the end of the syscall, when the kernel has brought in all the pages that it looked at. */
static __always_inline void exec_report_result(int result, __u32 slot)
{
    struct task_struct *task = task_current();
    struct syscall syscall = {0};
    struct call_facts *call;
    struct writer *writer;
    bool is_late;
    int pid;

    if (result >= 0 || syscall_read(&syscall) == SYSCALL_OTHER)
        return;
    pid = scope_current_pid();
    if (pid)
        mounts_update(pid, slot);
    writer = writer_begin(RECORD_EXEC, slot);
    call = call_find();
    is_late = call && call->image != (__u32)KERNEL_READ(task, self_exec_id);
    if (writer && pid && exec_returns_to_caller(result) &&
        (is_late || !syscall_only_checks(&syscall))) {
        writer->facts.result = result;
        if (is_late) {
            writer->facts.call = *call;
            exec_put_late_failure(writer, pid);
        } else {
            call_describe(&writer->facts.call, &syscall);
            if (call)
                writer->facts.call.time_ns = call->time_ns;
            exec_put_failure(writer, pid, &syscall);
        }
        writer_end(writer, LOST_EXECS);
    }
    call_forget();
}

#endif
